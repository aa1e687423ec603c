// Package peer lets tests compare with Python's libraries, on the real models. EYRIE_PEERS
// names a Python environment that has requirements.txt. A test that lacks it or a model
// skips, or under CI=true fails. With -short it always skips.
//
// Imports: internal/testenv, examples/apps/internal/hub.
package peer

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/eyrie-ml/eyrie/examples/apps/internal/hub"
	"github.com/eyrie-ml/eyrie/internal/testenv"
)

//go:embed peer.py
var script string

// Must returns x, and panics on an error.
func Must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func python(t *testing.T) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Python and the real models")
	}
	peers := os.Getenv("EYRIE_PEERS")
	if peers == "" {
		testenv.Missing(t, "EYRIE_PEERS does not name a Python environment")
	}
	return filepath.Join(peers, "bin", "python")
}

// Ask calls a function of peer.py.
func Ask[T any](t *testing.T, function string, arguments ...string) (answers []T) {
	t.Helper()
	var messages bytes.Buffer
	command := exec.CommandContext(t.Context(), python(t), "-c", script, function)
	command.Stdin, command.Stderr = bytes.NewReader(Must(json.Marshal(arguments))), &messages
	output, err := command.Output()
	if err != nil {
		testenv.Missing(t, "Python gave no answer: %v\n%s", err, &messages)
	}
	if err := json.Unmarshal(output, &answers); err != nil || len(answers) == 0 {
		t.Fatalf("Python gave %d answers: %v", len(answers), err)
	}
	return answers
}

// MiniLM returns the folder of that model, which it downloads if need be.
func MiniLM(t *testing.T) string {
	t.Helper()
	python(t)
	folder, err := hub.MiniLM.Folder(t.Context(), "")
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	return folder
}

// Exported returns the folder of a model that was exported as examples/README.md says.
func Exported(t *testing.T, name string) string {
	t.Helper()
	python(t)
	folder := filepath.Join(testenv.Root(t), "models", name)
	if _, err := os.Stat(folder); err != nil {
		testenv.Missing(t, "%s has not been exported: %v", name, err)
	}
	return folder
}
