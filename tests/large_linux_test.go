package tests

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"testing"

	"github.com/eyrie-ml/eyrie/eyrietest"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
	"github.com/eyrie-ml/eyrie/tensor/npy"
)

var large = flag.Bool("large", false, "compile models of over 2 GiB, which takes 6 GiB of disk and 5 of memory")

func commandForLarge(t *testing.T) string {
	t.Helper()
	if !*large || testing.Short() {
		t.Skip("needs -large, without -short")
	}
	return eyrietest.Build(t, runtime.GOOS, runtime.GOARCH)
}

func TestModelsOver2GiB(t *testing.T) {
	command := commandForLarge(t)
	for name, widths := range map[string][]int{
		"several weights": {32768, 8192, 8192, 8192, 8192, 8192, 8192, 8192},
		"one weight":      {4, 8192, 72090},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			weightBytes := writeLargeModel(t, widths)
			input := fmt.Sprint("--input=1xi64=", widths[0]-1)
			runWithin(t, weightBytes, command, "compile", "model.onnx", "-o", "model.eyrie")
			runWithin(t, weightBytes, command, "run", "model.eyrie", input, "--expected-output=@want.npy")
			runWithin(t, weightBytes, command, "run", "model.onnx", input, "--expected-output=@want.npy")
		})
	}
}

// The row starts just below byte 2^31 of a constant table, and ends above it.
func TestTableOver2GiB(t *testing.T) {
	const rows, columns, row = 1 << 18, 8960, 239674
	command := commandForLarge(t)
	t.Chdir(t.TempDir())
	model := onnxtest.New(17).Input("id", tensor.I64).Constant("fixed", tensor.Scalar[int64](row)).
		External("table", tensor.I8, []int{rows, columns}, map[string]string{"location": "table"}).
		Node("Gather", "table id", "y", nil).Node("Gather", "table fixed", "z", nil).Output("y", "z")
	table, err := os.Create("table")
	if err != nil {
		t.Fatal(err)
	}
	_, err = table.WriteAt(bytes.Repeat([]byte{42}, columns), row*columns)
	if err := errors.Join(err, table.Truncate(rows*columns), table.Close(), os.WriteFile("model.onnx", model.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	want := fmt.Sprintf("--expected-output=%dxi8=42", columns)
	for _, target := range []string{"cpu", "vmvx"} {
		runWithin(t, rows*columns, command, "run", "model.onnx", "--target="+target, fmt.Sprint("--input=i64=", row), want, want)
	}
}

// runWithin runs a command, which must succeed in less than twice the weights' size of memory.
func runWithin(t *testing.T, weightBytes int64, command string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command, args...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%.2000s", args[:2], err, out)
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / float64(weightBytes)
	t.Logf("%s: the peak is %.2f times the weights' %d MiB", args[:2], peak, weightBytes>>20)
	if peak >= 2 {
		t.Errorf("%s takes twice the weights' size in memory, or more", args[:2])
	}
}

// writeLargeModel writes model.onnx, which looks a token up in a table and multiplies it by a chain of matrices.
// Weight i is widths[i] by widths[i+1]. The result for the last token, worked out in float64, goes to want.npy.
func writeLargeModel(t *testing.T, widths []int) (weightBytes int64) {
	t.Helper()
	data, err := os.Create("model.onnx.data")
	if err != nil {
		t.Fatal(err)
	}
	m := onnxtest.New(17).Input("ids", tensor.I64, "tokens").Node("Gather", "w0 ids", "y0", nil)
	x := make([]float64, widths[0])
	x[len(x)-1] = 1 // a product with this picks the table's last row
	for i, columns := range widths[1:] {
		place := map[string]string{"location": data.Name(), "offset": strconv.FormatInt(weightBytes, 10)}
		m.External(fmt.Sprint("w", i), tensor.F32, []int{len(x), columns}, place)
		weightBytes += 4 * int64(len(x)) * int64(columns)
		deviation := 1.0
		if i > 0 {
			m.Node("MatMul", fmt.Sprintf("y%d w%d", i-1, i), fmt.Sprint("y", i), nil)
			deviation /= math.Sqrt(float64(len(x))) // keeps each result's elements near 1
		}
		x = writeWeight(t, data, x, columns, deviation, rand.New(rand.NewPCG(1, uint64(i))))
	}
	m.Output(fmt.Sprint("y", len(widths)-2))

	rounded := make([]float32, len(x))
	for i := range x {
		rounded[i] = float32(x[i])
	}
	want, err := tensor.FromSlice(rounded, 1, len(x))
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	err = errors.Join(data.Close(), npy.Write(&file, want))
	if err := errors.Join(err, os.WriteFile("want.npy", file.Bytes(), 0o600), os.WriteFile("model.onnx", m.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return weightBytes
}

// writeWeight writes a random matrix and returns its product with x. It holds one row at a time,
// because Linux counts this process's memory towards the peak of those that it starts.
func writeWeight(t *testing.T, to io.Writer, x []float64, columns int, deviation float64, random *rand.Rand) []float64 {
	t.Helper()
	product, row := make([]float64, columns), make([]byte, 4*columns)
	scale := float32(deviation * math.Sqrt(12))
	for _, factor := range x {
		for j := range product {
			weight := (random.Float32() - 0.5) * scale
			binary.LittleEndian.PutUint32(row[4*j:], math.Float32bits(weight))
			product[j] += factor * float64(weight)
		}
		if _, err := to.Write(row); err != nil {
			t.Fatal(err)
		}
	}
	return product
}
