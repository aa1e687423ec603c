package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/examples/apps/internal/peer"
)

type writes []string

func (w *writes) Write(p []byte) (int, error) {
	if len(p) > 0 {
		*w = append(*w, string(p))
	}
	return len(p), nil
}

func TestCharactersAreNotSplit(t *testing.T) {
	var got writes
	w := wholeCharacters(&got)
	for _, token := range []string{"a\xf0", "\x9f\x98", "\x80b", "\xc3"} {
		peer.Must(w.Write([]byte(token)))
	}
	peer.Must(0, w.Close())
	if want := (writes{"a", "😀b", "\ufffd"}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSampling(t *testing.T) {
	const draws = 4000
	logits := []float32{1000, 1000 + float32(math.Log(3)), float32(math.Inf(-1))}
	for temperature, want := range map[float64]float64{0: 1, 0.5: 0.9, 1: 0.75} {
		pick, counts := sampler(temperature, 1), [3]float64{}
		for range draws {
			counts[pick(logits)]++
		}
		if math.Abs(counts[1]/draws-want) > 0.025 || counts[2] > 0 {
			t.Errorf("temperature %v: drew %v, want a share of %v for the second", temperature, counts, want)
		}
	}
}

func TestGreedyAnswersMatchTransformers(t *testing.T) {
	m := peer.Must(load(t.Context(), peer.Exported(t, "smollm2")))
	defer func() { peer.Must(0, m.session.Close()) }()
	prompts := []string{
		"What is the capital of France?", "Write a Go function that adds 12 and 30.", "", "Repeat this: 東京 😀 café",
		strings.Repeat("Eagles nest on cliffs, and owls hunt at night. ", 25) + "Where do eagles nest?", // several chunks
	}
	for i, want := range peer.Ask[string](t, "generate", prompts...) {
		var written writes
		peer.Must(m.answer(t.Context(), wholeCharacters(&written), prompts[i], 48, sampler(0, 0)))
		if got := strings.Join(written, ""); got != want {
			t.Errorf("%q:\n got %q\nwant %q", prompts[i], got, want)
		}
	}
	_, err := m.answer(t.Context(), wholeCharacters(&writes{}), strings.Repeat("1", contextTokens), 1, sampler(0, 0))
	if !strings.Contains(fmt.Sprint(err), "room for 8192") {
		t.Errorf("a prompt that is too long gave error %v", err)
	}
}
