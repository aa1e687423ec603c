package main

import (
	"slices"
	"testing"

	"github.com/spf13/cobra"

	"github.com/eyrie-ml/eyrie/internal/pipeline"
)

func TestModelIsTestedWithTheFeaturesThatCompileUses(t *testing.T) {
	host, _ := pipeline.DefaultTarget()
	added, err := pipeline.FindTarget("amd64", "avx512,+avx512vnni,+separate-adders")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		flags []string
		want  pipeline.Target
	}{{nil, host}, {[]string{"--arch=amd64", "--cpu-features=avx512,+avx512vnni,+separate-adders"}, added}} {
		var f modelFlags
		f.register(new(cobra.Command))
		if err := f.set.Parse(c.flags); err != nil {
			t.Fatal(err)
		}
		configs, err := f.configs()
		if err != nil {
			t.Fatal(err)
		}
		for _, config := range configs {
			got := config.Target
			if got.Level == c.want.Level && (got.Machine != c.want.Machine || !slices.Equal(got.Features(), c.want.Features())) {
				t.Errorf("%v: %v has %v and %+v, want %v and %+v", c.flags, config, got.Features(), got.Machine, c.want.Features(), c.want.Machine)
			}
		}
	}
}
