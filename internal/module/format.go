package module

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
)

// Version is the newest format version, and the one that is written.
const Version = 2

// PrefixSize is how many of a file's first bytes IsCompiled looks at.
const PrefixSize = 64

const (
	magic = "\x89EYRIE\r\n"

	// The header is the magic, the version, the body's size, and a checksum of those.
	versionOffset   = 8
	bodySizeOffset  = 12
	headerSumOffset = 20
	headerSize      = 24

	// A section starts with its tag, flags and payload size.
	sectionHeaderSize = 16
	// flagOptional lets a reader that does not know the tag skip the section.
	flagOptional = 1

	// chunkSize is how much of the body one checksum covers.
	chunkSize = 2 << 20
	sumSize   = 4
)

// The section tags.
const (
	tagMetadata = "META"
	tagName     = "NAME"
	tagImport   = "IMPT"
	tagFunction = "FUNC"
	tagGlobal   = "GLOB"
	tagVariant  = "CODE"
	tagConstant = "DATA"
)

var le = binary.LittleEndian

// updateSum continues a CRC-32C. MakeTable returns a shared table for this polynomial.
func updateSum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

func chunksIn(bodySize int64) int64 { return (bodySize + chunkSize - 1) / chunkSize }

func hasMagic(prefix []byte) bool { return bytes.HasPrefix(prefix, []byte(magic)) }

// IsCompiled reports whether a file that starts with prefix is for Open, and not
// for the compiler. That includes IREE's files, for which Open says what to do.
func IsCompiled(prefix []byte) bool { return hasMagic(prefix) || isIREE(prefix) }

// IsCompiledFile is [IsCompiled] for the file at path.
func IsCompiledFile(path string) (bool, error) {
	f, err := os.Open(path)
	if err != nil {
		return false, err
	}
	prefix, err := io.ReadAll(io.LimitReader(f, PrefixSize))
	return IsCompiled(prefix), errors.Join(err, f.Close())
}

// isIREE reports whether a file that starts with prefix is an IREE .vmfb: a
// FlatBuffer, with or without a size before it, or a ZIP archive of one.
func isIREE(prefix []byte) bool {
	has := func(offset int, text string) bool {
		return bytes.HasPrefix(prefix[min(offset, len(prefix)):], []byte(text))
	}
	return has(4, "IREE") || has(8, "IREE") || has(0, "PK\x03\x04") && has(30, "module.fb")
}

func encodeHeader(version uint32, bodySize int64) []byte {
	b := le.AppendUint64(le.AppendUint32([]byte(magic), version), uint64(bodySize))
	return le.AppendUint32(b, updateSum(0, b))
}

// decodeHeader returns the size of the body, which it holds to the size of the file.
func decodeHeader(prefix []byte, fileSize int64) (int64, error) {
	switch {
	case fileSize == 0:
		return 0, fmt.Errorf("%w: it is empty", ErrNotModule)
	case isIREE(prefix):
		return 0, fmt.Errorf("%w: this .vmfb was compiled by IREE; compile the source model with `eyrie compile`", ErrNotModule)
	case !hasMagic(prefix) && !bytes.HasPrefix([]byte(magic), prefix):
		return 0, fmt.Errorf("%w: if it is a model, compile it first with `eyrie compile`", ErrNotModule)
	case len(prefix) < headerSize:
		return 0, fmt.Errorf("%w: it ends after %d bytes, inside its header", ErrTruncated, fileSize)
	case updateSum(0, prefix[:headerSumOffset]) != le.Uint32(prefix[headerSumOffset:]):
		return 0, fmt.Errorf("%w: wrong checksum in its header", ErrDamaged)
	}
	if version := le.Uint32(prefix[versionOffset:]); version > Version {
		return 0, fmt.Errorf("%w: it has format version %d, and this release reads up to %d", ErrTooNew, version, Version)
	}
	bodySize := int64(le.Uint64(prefix[bodySizeOffset:]))
	if bodySize < 0 || bodySize > 1<<60 {
		return 0, fmt.Errorf("%w: impossible size in its header", ErrDamaged)
	}
	switch want := headerSize + bodySize + chunksIn(bodySize)*sumSize; {
	case fileSize < want:
		return 0, fmt.Errorf("%w: it has %d of its %d bytes", ErrTruncated, fileSize, want)
	case fileSize > want:
		return 0, fmt.Errorf("%w: %d bytes follow its end", ErrDamaged, fileSize-want)
	}
	return bodySize, nil
}
