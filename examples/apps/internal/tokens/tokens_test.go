package tokens

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/examples/apps/internal/hub"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/peer"
)

var samples = []string{
	"", " ", "  ", "\t", "\n", "\r\n", "\n\n ", "The quick brown fox.", "unaffable antidisestablishmentarianism",
	"don't WE'RE they've I'd 'tis ''s", "3.14159 1,000,000   42 x² ½ Ⅷ ٣٤", "$5+<a^b>=`c`|~ #_@", "“quoted” — ¿qué? … «x» €£©",
	"Crème BRÛLÉE, Ångström, naïve, Việt", "e\u0301a\u0323\u0302", "İstanbul ıI ß ẞ ǅ ﬁ ＡＢｃ", "ΟΔΥΣΣΕΥΣ Привет Ёж",
	"東京の天気はいいですね。", "中文，𠀀\uf900\U0002f800", "ガギグ ｶﾞ", "한국어 문장", "مَرْحَبًا שָׁלוֹם", "नमस्ते สวัสดี",
	"😀👍🏽", "👨\u200d👩\u200d👧 🇳🇿 ❤\ufe0f 🫠", "a\x00b\x04\x07\x1b[0m\x1f\x7f", "\v\f\u0085", "\u00a0\u2003\u3000\u2028\u2029",
	"\u200b\u00ad\ufeff\u202e\u180e", "\ufffd\ue000\u0378\U0010ffff", "[SEP]", "[MASK][PAD] [cls]", "<|im_end|>", "<|im_", "<repo_name>",
	"func main() {\n\tx := a[i]\n}", "https://example.com/a?b=c&d", strings.Repeat("a", 100), strings.Repeat("a", 101),
	strings.Repeat("word ", 120), "z" + strings.Repeat("\u0301", 40),
}

// texts returns the samples, and 1,000 texts that are made of their parts.
func texts() []string {
	all, random := slices.Clone(samples), rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var text strings.Builder
		for range 2 + random.IntN(8) {
			sample := []rune(samples[random.IntN(len(samples))])
			text.WriteString(string(sample[random.IntN(2)*random.IntN(len(sample)+1):]))
		}
		all = append(all, text.String())
	}
	return append(all, strings.Repeat("unaffable 東", 300))
}

func compare(t *testing.T, function, path string, encode func(string) []int64) {
	all := texts()
	want := peer.Ask[[]int64](t, function, append([]string{path}, all...)...)
	for i, text := range all {
		if got := encode(text); !slices.Equal(got, want[i]) {
			t.Fatalf("%+q:\n got %v\nwant %v", text, got, want[i])
		}
	}
}

func TestWordPieceMatchesPython(t *testing.T) {
	path := filepath.Join(peer.MiniLM(t), hub.Tokenizer)
	w := peer.Must(NewWordPiece(peer.Must(os.ReadFile(path))))
	compare(t, "wordpiece", path, func(text string) []int64 { return w.Encode(text, 256) })
}

func TestBPEMatchesPython(t *testing.T) {
	path := filepath.Join(peer.Exported(t, "smollm2"), hub.Tokenizer)
	b := peer.Must(NewBPE(peer.Must(os.ReadFile(path))))
	compare(t, "bpe", path, func(text string) []int64 { return peer.Must(b.Encode(text)) })
}

func toy(kind, model string) []byte {
	return fmt.Appendf(nil, `{"added_tokens": [{"content": "[SEP]"}], "model": {"type": %q, %s}}`, kind, model)
}

func TestWordPiece(t *testing.T) {
	w := peer.Must(NewWordPiece(toy("WordPiece", `"vocab": {"[UNK]":0, "[CLS]":1, "[SEP]":2, "cafe":3, "##s":4, "$":5, "東":6}`)))
	got, want := w.Encode("CA\x00FÉ\xffS$東東\u00a0tea[SEP]cafes", 10), []int64{1, 3, 4, 5, 6, 6, 0, 2, 3, 2}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBPE(t *testing.T) {
	b := peer.Must(NewBPE(toy("BPE", `"vocab": {"[SEP]":0, "Ġ":1, "a":2, "Ġa":3, "1":4, "11":5, "Ã":6, "©":7}, "merges": ["Ġ a", "1 1"]`)))
	const text = "a  a11[SEP]é"
	got, want := peer.Must(b.Encode(text)), []int64{2, 1, 3, 4, 4, 0, 6, 7}
	var back []byte
	for _, id := range got {
		back = append(back, b.Bytes(id)...)
	}
	if !slices.Equal(got, want) || string(back) != text {
		t.Errorf("got %v and %q, want %v and %q", got, back, want, text)
	}
}

func TestBadFiles(t *testing.T) {
	for want, data := range map[string][]byte{
		"invalid character": []byte("<html>"),
		`is "Unigram"`:      toy("Unigram", `"vocab": {}`),
		"out of range":      toy("BPE", `"vocab": {"[SEP]": 7}`),
		`lacks "a"`:         toy("BPE", `"vocab": {"[SEP]": 0}, "merges": ["a b"]`),
	} {
		if _, err := NewBPE(data); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}
