package plan

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

func temporary(bytes int) *fuse.Buffer {
	return &fuse.Buffer{DType: tensor.U8, Shape: dim.Fixed(bytes)}
}

func TestPlaces(t *testing.T) {
	for name, c := range map[string]struct {
		bytes []int
		steps [][]int // of buffers, by their place in bytes
		want  []int64
	}{
		"a line needs two":                {[]int{8, 8, 8, 8}, [][]int{{0}, {0, 1}, {1, 2}, {2, 3}}, []int64{0, 8, 0, 8}},
		"a skip connection keeps its own": {[]int{8, 8, 8, 8}, [][]int{{0}, {0, 1}, {1, 2}, {2, 3}, {3, 0}}, []int64{0, 8, 16, 8}},
		"small ones share a large one's":  {[]int{30, 5, 10, 20}, [][]int{{0, 1}, {1, 2, 3}}, []int64{0, 30, 0, 10}},
		"a large one takes several":       {[]int{10, 20, 5, 30}, [][]int{{0, 1, 2}, {2, 3}}, []int64{0, 10, 30, 0}},
	} {
		var buffers []*fuse.Buffer
		for _, bytes := range c.bytes {
			buffers = append(buffers, temporary(bytes))
		}
		var steps [][]*fuse.Buffer
		for _, step := range c.steps {
			steps = append(steps, graph.Pick(buffers, step))
		}
		got := make([]int64, len(buffers))
		for _, p := range arrange(steps) {
			got[slices.Index(buffers, p.buffer)] = p.start
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got offsets %v, want %v", name, got, c.want)
		}
	}
}

func TestOnlyTemporariesGetPlaces(t *testing.T) {
	for storage, want := range map[fuse.Storage]int{
		fuse.Temporary: 1, fuse.NextGlobal: 1, fuse.Input: 0, fuse.Output: 0, fuse.Constant: 0, fuse.Global: 0,
	} {
		b := temporary(8)
		b.Storage = storage
		if got := len(arrange([][]*fuse.Buffer{{b}})); got != want {
			t.Errorf("storage %d gets %d places, want %d", storage, got, want)
		}
	}
}

func TestLiveBuffersNeverOverlapWhateverTheirSizes(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		steps := make([][]*fuse.Buffer, 1+r.IntN(40))
		first, last := map[*fuse.Buffer]int{}, map[*fuse.Buffer]int{}
		for range r.IntN(100) {
			b, from := temporary(r.IntN(1000)), r.IntN(len(steps))
			first[b], last[b] = from, min(from+r.IntN(8), len(steps)-1)
			for _, i := range slices.Compact([]int{first[b], last[b]}) {
				steps[i] = append(steps[i], b)
			}
		}
		places := arrange(steps)
		if len(places) != len(first) {
			t.Fatalf("seed %d: %d places for %d buffers", seed, len(places), len(first))
		}
		start, end := map[*place]int{}, map[*place]int{}
		for i, p := range places {
			for _, below := range p.above {
				start[p] = max(start[p], end[below])
			}
			end[p] = start[p] + 1 + r.IntN(1000) // not the size that was guessed
			for _, q := range places[:i] {
				if first[p.buffer] <= last[q.buffer] && first[q.buffer] <= last[p.buffer] && start[p] < end[q] && start[q] < end[p] {
					t.Fatalf("seed %d: two live buffers take %d to %d and %d to %d", seed, start[p], end[p], start[q], end[q])
				}
			}
		}
	}
}
