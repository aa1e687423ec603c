// Package testenv finds what some tests need beyond Go itself. When that is
// missing the test skips, or under CI=true fails.
//
// Imports: nothing of ours.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing ends a test that lacks something which CI installs.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Tool returns the path of a program on the PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "needs %s on the PATH", name)
	}
	return path
}

// Root returns the checkout's top folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Skip("needs the checkout")
	return ""
}

// Corpus returns the path of a public test file, which lives beside the checkout.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", "corpus", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "needs the corpus: %v", err)
	}
	return path
}

// Folder returns the folder that an environment variable names. What says what it must hold.
func Folder(t testing.TB, variable, what string) string {
	t.Helper()
	path := os.Getenv(variable)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "needs %s to name a folder of %s", variable, what)
	}
	return path
}
