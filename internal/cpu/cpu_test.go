package cpu

import (
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestLevels(t *testing.T) {
	avx2 := strings.Fields("avx avx2 fma f16c bmi1 bmi2")
	avx512 := slices.Concat(avx2, strings.Fields("avx512f avx512dq avx512bw avx512vl"))
	if got, want := Levels("amd64"), []Level{{"avx2", avx2}, {"avx512", avx512}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for want, have := range map[string][]string{"avx512": avx512, "avx2": avx512[:9], "": avx512[1:]} {
		if got, ok := BestLevel("amd64", have); got.Name != want || ok != (want != "") {
			t.Errorf("the best level for %v is %q, want %q", have, got.Name, want)
		}
	}
}

func TestHostAgreesWithLinux(t *testing.T) {
	info, err := os.ReadFile("/proc/cpuinfo")
	if err != nil || runtime.GOARCH != "amd64" {
		t.Skip("needs Linux on amd64")
	}
	// The other way round does not hold, since GODEBUG can hide a feature.
	if invented := Missing(Host(), strings.Fields(strings.ReplaceAll(string(info), "_", ""))); len(invented) > 0 {
		t.Errorf("Linux does not list %v", invented)
	}
	if os.Getenv("GODEBUG") == "" && slices.Contains(strings.Fields(string(info)), AVX2) != slices.Contains(Host(), AVX2) {
		t.Error("Linux disagrees about AVX2")
	}
}

func TestCores(t *testing.T) {
	if n := Cores(); n < 1 || n > runtime.NumCPU() {
		t.Errorf("%d cores for %d threads", n, runtime.NumCPU())
	}
}
