// Gomlx times an ONNX model in onnx-gomlx's pure-Go back end, for bench/run. It
// writes the outputs as an .npz file, named by their positions, and prints its figures
// as JSON. GOMAXPROCS sets the threads. Build it with GOEXPERIMENT=simd.
//
// Imports: nothing of ours.
package main

import (
	"encoding/json"
	"log"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/core/tensors/numpy"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/onnx-gomlx/onnx/parser"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 5 {
		log.Fatal("usage: gomlx MODEL INPUTS OUTPUTS DURATION")
	}
	duration, err := time.ParseDuration(os.Args[4])
	if err == nil {
		err = measure(os.Args[1], os.Args[2], os.Args[3], duration)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measure(modelPath, inputsPath, outputsPath string, duration time.Duration) error {
	inputs, err := numpy.FromNpzFile(inputsPath)
	if err != nil {
		return err
	}
	start := time.Now()
	call, err := load(modelPath, inputs)
	if err != nil {
		return err
	}
	outputs, err := call()
	if err != nil {
		return err
	}
	first := time.Since(start)
	if err := save(outputs, outputsPath); err != nil {
		return err
	}
	median, err := medianTime(call, duration)
	if err != nil {
		return err
	}
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{
		"median_seconds": median.Seconds(), "first_seconds": first.Seconds(), "peak_bytes": usage.Maxrss << 10,
	})
}

type caller func() ([]*tensors.Tensor, error)

// load returns a function that runs the model. Its first call compiles for the inputs' exact shapes.
func load(path string, inputs map[string]*tensors.Tensor) (caller, error) {
	network, err := parser.ParseFile(path)
	if err != nil {
		return nil, err
	}
	store := model.NewStore()
	if err := network.VariablesToScope(store.RootScope()); err != nil {
		return nil, err
	}
	backend, err := gobackend.New("")
	if err != nil {
		return nil, err
	}
	var names []string
	var args []any
	for name, value := range inputs {
		names, args = append(names, name), append(args, value)
	}
	exec, err := model.NewExec(backend, store, func(scope *model.Scope, params []*graph.Node) []*graph.Node {
		named := map[string]*graph.Node{}
		for i, name := range names {
			named[name] = params[i]
		}
		return network.CallGraph(scope, params[0].Graph(), named)
	})
	return func() ([]*tensors.Tensor, error) { return exec.Call(args...) }, err
}

func save(outputs []*tensors.Tensor, path string) error {
	named := map[string]*tensors.Tensor{}
	for i, output := range outputs {
		named[strconv.Itoa(i)] = output
	}
	return numpy.ToNpzFile(named, path)
}

// medianTime calls for a duration, and discards the first quarter of the calls as warming up.
func medianTime(call caller, duration time.Duration) (time.Duration, error) {
	var times []time.Duration
	for start := time.Now(); len(times) == 0 || time.Since(start) < duration; {
		before := time.Now()
		outputs, err := call()
		if err != nil {
			return 0, err
		}
		times = append(times, time.Since(before))
		for _, output := range outputs { // so that the next call can use their memory
			if err := output.FinalizeAll(); err != nil {
				return 0, err
			}
		}
	}
	times = times[len(times)/4:]
	slices.Sort(times)
	return times[(len(times)-1)/2], nil
}
