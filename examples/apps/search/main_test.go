package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/examples/apps/internal/peer"
)

func TestLineEndsAndByteOrderMarks(t *testing.T) {
	path, want := filepath.Join(t.TempDir(), "text"), []string{"é", "", "b"}
	for _, content := range []string{"é\n\nb\n", "é\n\nb", "\ufeffé\r\n\r\nb\r\n", "\xff\xfe\xe9\x00\n\x00\n\x00b\x00"} {
		peer.Must(0, os.WriteFile(path, []byte(content), 0o600))
		if got := peer.Must(readLines(path)); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}

func TestVectorsMatchSentenceTransformers(t *testing.T) {
	texts := peer.Must(readLines("notes.txt"))
	texts = append(texts, "", " \t", "Ångström's naïve ÉLAN in İstanbul", "東京の天気はいいですね。中文 한국어", "Well done 👍🏽 👨\u200d👩\u200d👧!",
		"be\x07ll\x00 \x1b[0m zero\u200bwidth\u0085next", "one [SEP] two", strings.Repeat(strings.Join(texts, " "), 5))
	embedder := peer.Must(load(t.Context(), peer.MiniLM(t)))
	defer func() { peer.Must(0, embedder.Close()) }()

	got, want := peer.Must(embedder.Embed(t.Context(), texts)), peer.Ask[[]float64](t, "embed", texts...)
	for i, text := range texts {
		worst := 0.0
		for j, x := range want[i] {
			worst = max(worst, math.Abs(float64(got[i].Vector[j])-x))
		}
		if t.Logf("%.40q: off by %.1e", text, worst); !(worst <= 1e-4) {
			t.Fail()
		}
	}
}
