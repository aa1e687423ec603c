// Serve lets bench/run call a module many times in one session. It reads each
// call's inputs from the standard input and writes its outputs to the standard
// output, as an .npz file after its length in eight little-endian bytes.
//
// Imports: eyrie, tensor/npy.
package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"log"
	"os"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/tensor/npy"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: serve MODULE")
	}
	if err := serve(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func serve(path string) error {
	mod, err := eyrie.Open(path)
	if err != nil {
		return err
	}
	sess, err := eyrie.NewSession(mod)
	if err != nil {
		return err
	}
	for {
		var inputs, outputs eyrie.Values
		if inputs, err = receive(); errors.Is(err, io.EOF) {
			return sess.Close()
		}
		if err == nil {
			outputs, err = sess.Run(context.Background(), inputs)
		}
		if err == nil {
			err = send(outputs)
		}
		if err != nil {
			return err
		}
	}
}

func receive() (eyrie.Values, error) {
	var length int64
	if err := binary.Read(os.Stdin, binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	file, err := io.ReadAll(io.LimitReader(os.Stdin, length))
	if err != nil {
		return nil, err
	}
	entries, err := npy.ReadArchive(bytes.NewReader(file), int64(len(file)))
	values := eyrie.Values{}
	for _, entry := range entries {
		values[entry.Name] = entry.Tensor
	}
	return values, err
}

func send(values eyrie.Values) error {
	var entries []npy.Entry
	for name, value := range values {
		entries = append(entries, npy.Entry{Name: name, Tensor: value})
	}
	var file bytes.Buffer
	if err := npy.WriteArchive(&file, entries); err != nil {
		return err
	}
	_, err := os.Stdout.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(file.Len())), file.Bytes()...))
	return err
}
