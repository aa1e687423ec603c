package optimize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Precision says how far products may stray from a plain sum of the model's own terms.
type Precision uint8

// The precisions.
const (
	Model  Precision = iota // the model's types, with fast algorithms where they are safe
	Strict                  // no fast algorithms
	BFloat                  // as Model, and f32 products may round their factors to bf16
)

var precisionNames = []string{"model", "strict", "bf16"}

// ParsePrecision takes the empty name for Model.
func ParsePrecision(name string) (Precision, error) {
	i := slices.Index(precisionNames, cmp.Or(name, precisionNames[Model]))
	if i < 0 {
		return 0, fmt.Errorf("precision %q: want one of %s", name, strings.Join(precisionNames, ", "))
	}
	return Precision(i), nil
}

// allowsFastAlgorithms is false for an interpreter, where the extra passes would cost more than they save.
func (l *layout) allowsFastAlgorithms() bool { return l.precision != Strict && !l.machine.Interpreted }
