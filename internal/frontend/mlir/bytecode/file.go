package bytecode

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

const magic = "ML\xefR"

// The versions of the container, by what each added.
const (
	withDialectVersions   = 1
	withRegionSections    = 2
	withUseListOrders     = 3
	withOptionalLocations = 4
	withProperties        = 5
	newestVersion         = 6
)

// The sections that are read. The others hold resources.
const (
	stringSection     = 0
	dialectSection    = 1
	entrySection      = 2
	entrySizeSection  = 3
	irSection         = 4
	propertiesSection = 8
)

// File is the tables of a file.
type File struct {
	Producer string   // the tool that wrote it, such as StableHLO_v1.9.0
	OpNames  []string // of all the ops in it, each with its dialect

	path         string
	data         []byte
	version      uint64
	sections     map[byte]Reader
	strings      []string
	dialects     []string
	attrs, types []Entry
	properties   []Reader
}

// Entry is an attribute or a type. Equal ones have the same address.
type Entry struct {
	Dialect string
	IsText  bool // and not in the dialect's own encoding
	encoded Reader
}

// Reader returns a reader at the start of the entry's encoding.
func (e *Entry) Reader() *Reader { return new(e.encoded) }

// Recognise reports whether data starts as bytecode does.
func Recognise(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// Open reads the tables of a file. The path is for errors.
func Open(path string, data []byte) *File {
	f := &File{path: path, data: data, sections: map[byte]Reader{}}
	r := &Reader{f, 0, len(data)}
	if string(r.bytes(uint64(len(magic)))) != magic {
		r.Failf("the magic number is wrong")
	}
	f.version, f.Producer = r.Uint(), r.terminatedText()
	if f.version > newestVersion {
		panic(&graph.Error{Loc: graph.Loc{File: path}, Err: fmt.Errorf("version %d of MLIR bytecode, written by %.60q, is not supported: the newest that is known is %d%.0w",
			f.version, f.Producer, newestVersion, errors.ErrUnsupported)})
	}
	for !r.AtEnd() {
		id, contents := r.section()
		if _, twice := f.sections[id]; twice {
			r.Failf("section %d is there twice", id)
		}
		f.sections[id] = contents
	}
	f.readStrings(f.section(stringSection))
	f.readOpNames(f.section(dialectSection))
	f.readEntries(f.section(entrySizeSection), f.section(entrySection))
	if r, ok := f.sections[propertiesSection]; ok && !r.AtEnd() {
		f.properties = List(&r, func() Reader { return r.take(r.Uint()) })
	}
	return f
}

func (f *File) section(id byte) *Reader {
	r, ok := f.sections[id]
	if !ok {
		(&Reader{f, len(f.data), len(f.data)}).Failf("section %d is missing", id)
	}
	return &r
}

func (f *File) readStrings(r *Reader) {
	sizes := List(r, r.Uint) // last first, and counting a final zero byte
	f.strings = make([]string, len(sizes))
	for i := range f.strings {
		f.strings[i] = string(bytes.TrimSuffix(r.bytes(sizes[len(sizes)-1-i]), []byte{0}))
	}
}

// name reads a reference to a string, which has a flag from some version on.
func (r *Reader) name(flaggedFrom uint64) (name string, flag bool) {
	const longest = 256
	index := r.Uint()
	if r.file.version >= flaggedFrom {
		index, flag = index>>1, index&1 != 0
	}
	if name = *entry(r, r.file.strings, index, "string"); len(name) > longest {
		r.Failf("the name %.60q is too long", name)
	}
	return name, flag
}

func (f *File) readOpNames(r *Reader) {
	f.dialects = List(r, func() string {
		name, hasVersion := r.name(withDialectVersions)
		if hasVersion {
			r.section()
		}
		return name
	})
	if f.version >= withOptionalLocations {
		r.Uint() // how many names follow
	}
	f.readByDialect(r, func(dialect string) {
		name, _ := r.name(withProperties)
		f.OpNames = append(f.OpNames, dialect+"."+name)
	})
}

// readByDialect reads to the end of r, which holds groups of items that share a dialect.
func (f *File) readByDialect(r *Reader, item func(dialect string)) {
	for !r.AtEnd() {
		dialect := *entry(r, f.dialects, r.Uint(), "dialect")
		for range r.Count() {
			item(dialect)
		}
	}
}

func (f *File) readEntries(sizes, encodings *Reader) {
	attrs, types := sizes.Count(), sizes.Count()
	entries := make([]Entry, 0, attrs+types)
	f.readByDialect(sizes, func(dialect string) {
		size, isEncoded := sizes.flagged()
		entries = append(entries, Entry{dialect, !isEncoded, encodings.take(size)})
	})
	if len(entries) != attrs+types {
		sizes.Failf("there are %d attributes and types, not %d", len(entries), attrs+types)
	}
	f.attrs, f.types = entries[:attrs], entries[attrs:]
}
