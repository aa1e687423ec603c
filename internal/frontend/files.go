package frontend

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// Files holds a model's file, and those it refers to, in read-only memory. The
// bytes, and so the constants of an imported graph, are valid until Close. The
// files must not be rewritten in place meanwhile.
type Files struct {
	Model []byte // the model's own file

	path     string
	contents map[string][]byte // by real path
	closed   chan struct{}
	shedding sync.WaitGroup
}

const largeFile = 32 << 20

// Open reads the model at path.
func Open(path string) (*Files, error) {
	f := &Files{path: path, contents: map[string][]byte{}, closed: make(chan struct{})}
	var err error
	if f.Model, err = f.read(path); err != nil {
		return nil, err
	}
	return f, nil
}

// ReadExternal reads a file that the model names, and suits [Options]. The name
// must lead into the model's folder. So must a symbolic link, or else into the
// folder of the file that the model itself links to, as in a Hugging Face cache.
func (f *Files) ReadExternal(location string) ([]byte, error) {
	if !filepath.IsLocal(location) {
		return nil, fmt.Errorf("%q is outside the model's folder", location)
	}
	folder, errFolder := realPath(filepath.Dir(f.path))
	model, errModel := realPath(f.path)
	if err := errors.Join(errFolder, errModel); err != nil {
		return nil, err
	}
	target, err := realPath(filepath.Join(folder, location))
	if err == nil && !within(folder, target) && !within(filepath.Dir(model), target) {
		return nil, fmt.Errorf("%q links to a file outside the model's folder", location)
	}
	var data []byte
	if err == nil {
		data, err = f.read(target)
	}
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		// The path holds the model's text, which must be quoted.
		return nil, fmt.Errorf("cannot read %q: %w", location, cause.Err)
	}
	return data, err
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

func (f *Files) read(path string) ([]byte, error) {
	if data, ok := f.contents[path]; ok {
		return data, nil
	}
	// Looking comes before opening, which would block on a named pipe.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &os.PathError{Op: "read", Path: path, Err: errors.New("not a regular file")}
	case info.Size() == 0:
		return nil, nil
	}
	data, err := load(path, info.Size())
	if err == nil {
		f.contents[path] = data
	}
	if len(data) > largeFile {
		f.shedding.Go(func() { shedPages(data, f.closed) })
	}
	return data, err
}

// Paths lists the files that have been read.
func (f *Files) Paths() []string { return slices.Sorted(maps.Keys(f.contents)) }

// Close releases the memory of every file.
func (f *Files) Close() (err error) {
	if f.contents == nil {
		return nil
	}
	close(f.closed)
	f.shedding.Wait()
	for _, data := range f.contents {
		err = errors.Join(err, release(data))
	}
	f.Model, f.contents = nil, nil
	return err
}
