package vmvx

import (
	"runtime"
	"unsafe"
)

// anyAlignment holds where the processor takes numbers at any address, as tensors may have them.
const anyAlignment = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" || runtime.GOARCH == "386" || runtime.GOARCH == "wasm"

// element returns the address of element i.
func element[T number](base unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(base, i*int(unsafe.Sizeof(T(0))))
}

func read[T number](p unsafe.Pointer) T {
	if !anyAlignment && uintptr(p)%unsafe.Alignof(T(0)) != 0 {
		var x T
		copyBytes(unsafe.Pointer(&x), p, sizeOf[T]())
		return x
	}
	return *(*T)(p)
}

func write[T number](p unsafe.Pointer, x T) {
	if anyAlignment {
		*(*T)(p) = x
	} else {
		copyBytes(p, unsafe.Pointer(&x), sizeOf[T]())
	}
}

func copyBytes(to, from unsafe.Pointer, n int) {
	copy(unsafe.Slice((*byte)(to), n), unsafe.Slice((*byte)(from), n))
}

// A reach is the elements that an access touches: count runs of the given length, stride apart.
type reach struct{ first, count, stride, length int64 }

// locate returns the address of the first element, or nil unless there are
// between 1 and limit runs and all of them are inside memory.
func locate[T number](memory []byte, r reach, limit int) unsafe.Pointer {
	base, highest := unsafe.Pointer(unsafe.SliceData(memory)), int64(len(memory)/sizeOf[T]())-r.length
	last := r.first + (r.count-1)*r.stride
	switch {
	case r.count < 1 || r.count > int64(limit),
		r.count > 1 && (r.stride > highest || r.stride < -highest), // or last may have overflowed
		min(r.first, last) < 0 || max(r.first, last) > highest:
		return nil
	}
	return unsafe.Add(base, r.first*int64(sizeOf[T]()))
}

func load[Element, Lane integer](f *Frame, s *step) bool {
	d, count := f.vector(s, 0), f.index(s, 3)
	from := locate[Element](f.buffer(s, 1), reach{f.index(s, 2), count, 1, 1}, width[Lane]())
	switch {
	case from == nil:
		return false
	case count*int64(sizeOf[Element]()) == VectorBytes:
		*(*[VectorBytes]byte)(unsafe.Pointer(d)) = *(*[VectorBytes]byte)(from)
	default:
		readLanes[Element, Lane](d, from, int(count), 1)
	}
	return true
}

func loadStrided[Element, Lane integer](f *Frame, s *step) bool {
	count, stride := f.index(s, 3), f.index(s, 4)
	from := locate[Element](f.buffer(s, 1), reach{f.index(s, 2), count, stride, 1}, width[Lane]())
	if from != nil {
		readLanes[Element, Lane](f.vector(s, 0), from, int(count), int(stride))
	}
	return from != nil
}

func readLanes[Element, Lane integer](d *register, from unsafe.Pointer, count, stride int) {
	for i := range count {
		set(d, i, Lane(read[Element](element[Element](from, i*stride))))
	}
}

func gather[Offset, Element, Lane integer](f *Frame, s *step) bool {
	d, memory, first, count, offsets := f.vector(s, 0), f.buffer(s, 1), f.index(s, 2), f.index(s, 3), f.vector(s, 4)
	if count < 1 || count > int64(min(width[Lane](), width[Offset]())) {
		return false
	}
	base, elements := unsafe.Pointer(unsafe.SliceData(memory)), uint64(len(memory)/sizeOf[Element]())
	for i := range int(count) {
		at := uint64(first + int64(get[Offset](offsets, i)))
		if at >= elements {
			return false
		}
		set(d, i, Lane(read[Element](element[Element](base, int(at)))))
	}
	return true
}

func loadSplat[Element, Lane integer](f *Frame, s *step) bool {
	from := locate[Element](f.buffer(s, 1), reach{f.index(s, 2), 1, 0, 1}, 1)
	if from != nil {
		fill(f.vector(s, 0), Lane(read[Element](from)))
	}
	return from != nil
}

func store[Element, Lane integer](f *Frame, s *step) bool {
	x, count := f.vector(s, 0), f.index(s, 3)
	to := locate[Element](f.buffer(s, 1), reach{f.index(s, 2), count, 1, 1}, width[Lane]())
	switch {
	case to == nil:
		return false
	case count*int64(sizeOf[Element]()) == VectorBytes:
		*(*[VectorBytes]byte)(to) = *(*[VectorBytes]byte)(unsafe.Pointer(x))
	default:
		for i := range int(count) {
			write(element[Element](to, i), Element(get[Lane](x, i)))
		}
	}
	return true
}

// dot is the inner loop of a product. For each term it multiplies an element of
// one buffer by a vector of another, and adds that to a register.
func dot[T, Left, Right number](f *Frame, s *step) bool {
	terms, leftStride, rightStride := min(f.index(s, 1), MaxTerms), f.index(s, 4), f.index(s, 7)
	left := locate[Left](f.buffer(s, 2), reach{f.index(s, 3), terms, leftStride, 1}, MaxTerms)
	right := locate[Right](f.buffer(s, 5), reach{f.index(s, 6), terms, rightStride, int64(width[T]())}, MaxTerms)
	if left == nil || right == nil {
		return false
	}
	sums := unsafe.Pointer(f.vector(s, 0))
	for lane := 0; lane < width[T](); lane += dotLanes {
		accumulate[T, Left, Right]((*[dotLanes]T)(element[T](sums, lane)), left, element[Right](right, lane),
			int(terms), int(leftStride)*sizeOf[Left](), int(rightStride)*sizeOf[Right]())
	}
	f.budget -= int(terms)
	return true
}

// dotLanes is how many sums stay in the host's registers while the terms go by.
const dotLanes = 8

// accumulate takes strides in bytes. Converting each product keeps Go from
// fusing it with the sum, which it would do on some hosts only.
//
//nolint:unconvert // The conversions round.
func accumulate[T, Left, Right number](sums *[dotLanes]T, left, right unsafe.Pointer, terms, leftStride, rightStride int) {
	s0, s1, s2, s3, s4, s5, s6, s7 := sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6], sums[7]
	for {
		x := T(read[Left](left))
		s0 += T(x * T(read[Right](element[Right](right, 0))))
		s1 += T(x * T(read[Right](element[Right](right, 1))))
		s2 += T(x * T(read[Right](element[Right](right, 2))))
		s3 += T(x * T(read[Right](element[Right](right, 3))))
		s4 += T(x * T(read[Right](element[Right](right, 4))))
		s5 += T(x * T(read[Right](element[Right](right, 5))))
		s6 += T(x * T(read[Right](element[Right](right, 6))))
		s7 += T(x * T(read[Right](element[Right](right, 7))))
		if terms--; terms == 0 { // before a pointer can leave its buffer
			break
		}
		left, right = unsafe.Add(left, leftStride), unsafe.Add(right, rightStride)
	}
	sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6], sums[7] = s0, s1, s2, s3, s4, s5, s6, s7
}
