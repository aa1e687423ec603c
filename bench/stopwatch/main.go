// Stopwatch lets bench/run compile and time many small models in one process. Each line of the
// standard input is a request in JSON, and gets a line of JSON in answer. Its arguments are
// a target and the processor's features, either of which may be empty.
//
// Imports: eyrie, compiler, tensor, tensor/npy, internal/bench.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/bench"
	"github.com/eyrie-ml/eyrie/tensor"
	"github.com/eyrie-ml/eyrie/tensor/npy"
)

// leastCalls allows for the first, which maps the memory, and for some that are interrupted.
const leastCalls = 4

type request struct {
	Model   string // the empty path keeps the last one
	Folder  string // has NAME.npy for each input, and gets the first output as output.npy
	Threads int
	Seconds float64
}

type answer struct {
	Seconds float64 `json:"seconds"` // of the fastest call
	Error   string  `json:"error,omitempty"`
}

type stopwatch struct {
	options []compiler.Option
	module  *eyrie.Module
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: stopwatch TARGET FEATURES")
	}
	s := stopwatch{options: []compiler.Option{compiler.WithTarget(os.Args[1]), compiler.WithCPUFeatures(os.Args[2])}}
	for requests, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); ; {
		var r request
		if err := requests.Decode(&r); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		fastest, err := s.measure(context.Background(), r)
		a := answer{Seconds: fastest.Seconds()}
		if err != nil {
			a.Error = err.Error()
		}
		if err := answers.Encode(a); err != nil {
			log.Fatal(err)
		}
	}
}

func (s *stopwatch) measure(ctx context.Context, r request) (fastest time.Duration, err error) {
	if r.Model != "" {
		if s.module, err = compiler.CompileFile(ctx, r.Model, s.options...); err != nil {
			return 0, err
		}
	}
	sess, err := eyrie.NewSession(s.module, eyrie.WithThreads(r.Threads))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, sess.Close()) }()
	signature := s.module.Functions()[0]
	inputs := make([]*tensor.Tensor, len(signature.Inputs))
	for i, p := range signature.Inputs {
		if inputs[i], err = load(filepath.Join(r.Folder, p.Name+".npy")); err != nil {
			return 0, err
		}
	}
	outputs, err := sess.NewOutputs(inputs)
	if err != nil {
		return 0, err
	}
	call := func(ctx context.Context) error { return sess.RunInto(ctx, inputs, outputs) }
	fastest = math.MaxInt64
	for range leastCalls {
		times, err := bench.Run(ctx, time.Duration(r.Seconds*float64(time.Second))/leastCalls, call)
		if err != nil {
			return 0, err
		}
		fastest = min(fastest, times.Min)
	}
	return fastest, save(filepath.Join(r.Folder, "output.npy"), outputs[0])
}

func load(path string) (*tensor.Tensor, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	t, err := npy.Read(file)
	return t, errors.Join(err, file.Close())
}

func save(path string, t *tensor.Tensor) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(npy.Write(file, t), file.Close())
}
