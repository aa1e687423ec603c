package tokens

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/nlpodyssey/cybertron/pkg/tokenizers"
	"github.com/nlpodyssey/cybertron/pkg/tokenizers/wordpiecetokenizer"
	"github.com/nlpodyssey/cybertron/pkg/vocabulary"
	"golang.org/x/text/unicode/norm"
)

// Each punctuation mark and each Chinese character is a word by itself.
const alone = `[:punct:]\pP\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}` +
	`\x{20000}-\x{2A6DF}\x{2A700}-\x{2B81F}\x{2B920}-\x{2CEAF}\x{2F800}-\x{2FA1F}`

var bertWord = regexp.MustCompile(`[` + alone + `]|[^\s\pZ` + alone + `]+`)

// WordPiece is the tokenizer of uncased BERT models, such as MiniLM. It is safe for concurrent use.
type WordPiece struct {
	ids     map[string]int
	special *regexp.Regexp
	pieces  *wordpiecetokenizer.WordPieceTokenizer
}

// NewWordPiece reads the content of a tokenizer.json.
func NewWordPiece(data []byte) (*WordPiece, error) {
	f, err := parse(data, "WordPiece")
	if err != nil {
		return nil, err
	}
	if err := f.require("[CLS]", "[SEP]", "[UNK]"); err != nil {
		return nil, err
	}
	return &WordPiece{f.Model.Vocab, regexp.MustCompile(f.special), wordpiecetokenizer.New(vocabulary.New(f.terms))}, nil
}

// Encode returns the tokens of text between [CLS] and [SEP]. It drops the end of a text
// that would make more than limit in all.
func (w *WordPiece) Encode(text string, limit int) []int64 {
	ids := []int64{int64(w.ids["[CLS]"])}
	for part, isSpecial := range cut(text, w.special) {
		if isSpecial {
			ids = append(ids, int64(w.ids[part]))
			continue
		}
		for _, word := range bertWord.FindAllString(simplify(part), max(0, limit-len(ids))) {
			for _, piece := range w.pieces.WordPieceTokenize([]tokenizers.StringOffsetsPair{{String: word}}) {
				ids = append(ids, int64(w.ids[piece.String]))
			}
		}
	}
	return append(ids[:min(len(ids), limit-1)], int64(w.ids["[SEP]"]))
}

// simplify gives text in lower case, without accents, control characters or invalid bytes.
func simplify(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			return ' '
		case r == unicode.ReplacementChar || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Mn):
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))
}
