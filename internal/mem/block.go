package mem

import (
	"fmt"
	"math"
	"runtime"
	"sync"
	"unsafe"

	"github.com/eyrie-ml/eyrie/internal/abi"
)

// HugePage is the size of a huge page on amd64, and on arm64 with 4 KiB pages.
const HugePage = 2 << 20

// smallestMapping is the size from which a block is worth its own mapping.
const smallestMapping = HugePage / 4

// assumedMemory stands in for the machine's memory where the system is not asked.
const assumedMemory = 64 << 30

var limit = sync.OnceValue(func() int64 { return int64(min(physicalMemory(), math.MaxInt/2)) })

// Limit returns the largest size worth allocating: the machine's memory on
// Linux, and 64 GiB elsewhere.
func Limit() int64 { return limit() }

// A Block is memory that is released by Free, or once the Block is unreachable.
// A slice of its bytes does not keep it alive.
type Block struct {
	bytes   []byte
	mapping []byte // nil for memory in the Go heap
	cleanup runtime.Cleanup
}

// Alloc returns size zeroed bytes, aligned to abi.Alignment.
func Alloc(size int64) (*Block, error) {
	if size < 0 || size > Limit() {
		return nil, fmt.Errorf("cannot allocate %d bytes: the limit on this machine is %d", size, Limit())
	}
	n := int(size)
	if n < smallestMapping || !canMap {
		return &Block{bytes: alignedPart(make([]byte, n+abi.Alignment), n, abi.Alignment)}, nil
	}
	// Slack that is never touched takes no memory.
	whole := AlignUp(n, HugePage)
	mapping, err := mapPages(whole + HugePage)
	if err != nil {
		return nil, fmt.Errorf("cannot allocate %d bytes: %w", size, err)
	}
	pages := alignedPart(mapping, whole, HugePage)
	unused := HugePage / 4 // at most, of the last huge page
	if n < HugePage {
		unused = HugePage / 2
	}
	adviseHugePages(pages[:(n+unused)/HugePage*HugePage])
	return mapped(mapping, pages[:n:n]), nil
}

// Executable returns a copy of code in memory that can run and cannot be written.
func Executable(code []byte) (*Block, error) {
	mapping, err := mapPages(max(len(code), 1))
	if err != nil {
		return nil, fmt.Errorf("cannot map memory for code: %w", err)
	}
	b := mapped(mapping, mapping[:copy(mapping, code)])
	if err := makeExecutable(mapping); err != nil {
		b.Free()
		return nil, fmt.Errorf("cannot make memory executable: %w", err)
	}
	return b, nil
}

// CheckExecutable returns the error, if any, with which this process is refused executable memory.
func CheckExecutable() error { return probeExecutable() }

var probeExecutable = sync.OnceValue(func() error {
	b, err := Executable(make([]byte, abi.Alignment))
	b.Free()
	return err
})

func mapped(mapping, bytes []byte) *Block {
	track(mapping)
	b := &Block{bytes: bytes, mapping: mapping}
	b.cleanup = runtime.AddCleanup(b, release, mapping)
	return b
}

// Bytes returns the memory. A nil Block has none.
func (b *Block) Bytes() []byte {
	if b == nil {
		return nil
	}
	return b.bytes
}

// Free releases the memory now. It does nothing to a nil or freed Block.
func (b *Block) Free() {
	if b == nil {
		return
	}
	if b.mapping != nil {
		b.cleanup.Stop()
		release(b.mapping)
	}
	*b = Block{}
}

// Address returns where b starts. Go never moves heap memory, so the number
// holds for as long as b is kept alive, provided that b is not on a stack.
func Address[T any](b []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

// AlignUp rounds n up to a multiple of alignment, which is a power of two.
func AlignUp[T int | int64](n, alignment T) T { return (n + alignment - 1) &^ (alignment - 1) }

func alignedPart(b []byte, size, alignment int) []byte {
	skip := int(-Address(b) & uintptr(alignment-1))
	return b[skip : skip+size : skip+size]
}
