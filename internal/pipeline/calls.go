package pipeline

import (
	"context"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/internal/plan"
	"github.com/eyrie-ml/eyrie/internal/split"
)

// A driver is a function that has host ops, and its number among the module's functions.
type driver struct {
	*split.Driver
	index int
}

// splitAll takes the functions that have host ops out of the source, and adds their segments at its end.
func splitAll(_ context.Context, u *unit) error {
	var plain, segments []*graph.Func
	for i, f := range u.source.Funcs {
		d, err := split.Split(f)
		if err != nil {
			return err
		}
		if d == nil {
			plain = append(plain, f)
			continue
		}
		u.drivers = append(u.drivers, driver{d, i})
		for _, segment := range d.Segments() {
			if u.Sanitizer != "" {
				segment.Growing = nil // a sanitizer must see each element written
			}
			u.linker.segments[segment] = len(u.source.Funcs) + len(segments)
			segments = append(segments, segment)
		}
	}
	u.source.Funcs = slices.Concat(plain, segments)
	return nil
}

// planDrivers puts the functions that splitAll took out back in their places.
func (u *unit) planDrivers() {
	rest := u.linker.functions
	u.linker.functions = nil
	for _, d := range u.drivers {
		before := d.index - len(u.linker.functions)
		u.linker.functions = append(append(u.linker.functions, rest[:before]...), plan.Driver(d.Driver, u.linker))
		rest = rest[before:]
	}
	u.linker.functions = slices.Concat(u.linker.functions, rest)
}

func (l *linker) Function(segment *graph.Func) int { return l.segments[segment] }

func (l *linker) Import(sig host.Signature) int {
	key := sig.String()
	if _, ok := l.imports[key]; !ok {
		l.imports[key], l.module.Imports = len(l.module.Imports), append(l.module.Imports, sig)
	}
	return l.imports[key]
}
