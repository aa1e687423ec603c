package tensor

import "github.com/eyrie-ml/eyrie/internal/minifloat"

// formats spares each element's conversion a look-up by name.
var formats = func() (all [len(dtypes)]minifloat.Format) {
	for t, info := range dtypes {
		all[t] = minifloat.Named(info.name)
	}
	return all
}()

func (t DType) hasFormat() bool { return t.IsFloat() && t.Bits() <= 16 }
