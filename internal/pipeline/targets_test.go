package pipeline

import (
	"errors"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/cpu"
)

func TestDefaultTargetFallsBack(t *testing.T) {
	all := cpu.Known("amd64")
	for _, c := range []struct {
		arch       string
		features   []string
		refusal    error
		level, why string
	}{
		{"amd64", all, nil, "avx512", ""},
		{"amd64", cpu.Missing(all, []string{cpu.AVX512VL}), nil, "avx2", ""},
		{"amd64", all[1:], nil, VMVX, "this processor lacks avx"},
		{"amd64", all, errors.New("no executable memory"), VMVX, "no executable memory"},
		{"mips", nil, nil, VMVX, "there is no code generator for mips"},
	} {
		if got, why := defaultTarget(c.arch, c.features, c.refusal); got.Level != c.level || why != c.why {
			t.Errorf("%v: got %s and %q", c, got.Level, why)
		}
	}
}

func TestEveryMachineHasASpeed(t *testing.T) {
	for _, target := range targets {
		if target.Machine.MultiplyAdds < 1 {
			t.Errorf("%s has none, so its workgroups cannot be sized", target.Level)
		}
	}
}
