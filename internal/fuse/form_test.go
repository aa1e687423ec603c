package fuse

import (
	"reflect"
	"testing"
)

// A field that Form left out would let different dispatches share a kernel.
func TestFormKnowsEveryField(t *testing.T) {
	for typ, hashed := range map[reflect.Type]int{
		reflect.TypeFor[Dispatch](): 2, reflect.TypeFor[Stage](): 4, reflect.TypeFor[Root](): 5, reflect.TypeFor[Expr](): 13,
	} {
		if typ.NumField() != hashed {
			t.Errorf("%s has %d fields, and Form was written for %d: update both", typ, typ.NumField(), hashed)
		}
	}
}
