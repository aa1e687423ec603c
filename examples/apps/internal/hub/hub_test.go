package hub

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fakeHub serves each file's own path as its content, and returns the folder where a/b is cached.
func fakeHub(t *testing.T) (*httptest.Server, string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer secret":
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "missing"):
			w.WriteHeader(http.StatusNotFound)
		case strings.HasSuffix(r.URL.Path, "short"):
			w.Header().Set("Content-Length", "1000")
		}
		_, _ = fmt.Fprint(w, r.URL.Path)
	}))
	t.Cleanup(server.Close)
	home := t.TempDir()
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	t.Setenv("HF_TOKEN", "secret")
	t.Setenv("HF_HOME", home)
	t.Setenv("HF_HUB_CACHE", "")
	return server, filepath.Join(home, "hub", "models--a--b", "snapshots", "123")
}

func TestACachedModelNeedsNoNetwork(t *testing.T) {
	server, want := fakeHub(t)
	for range 2 {
		folder, err := Model{"a/b", "123", []string{Network}}.Folder(t.Context(), "")
		content, _ := os.ReadFile(filepath.Join(folder, Network))
		if err != nil || folder != want || string(content) != "/a/b/resolve/123/onnx/model.onnx" {
			t.Fatalf("got %q in %q, and error %v", content, folder, err)
		}
		server.Close()
	}
}

func TestAFailedDownloadLeavesNothing(t *testing.T) {
	_, folder := fakeHub(t)
	for name, want := range map[string]string{"missing": "404 Not Found", "short": "unexpected EOF"} {
		_, err := Model{"a/b", "123", []string{name}}.Folder(t.Context(), "")
		if left, _ := os.ReadDir(folder); !strings.Contains(fmt.Sprint(err), want) || len(left) > 0 {
			t.Errorf("%s: got error %v and files %v, want %q and none", name, err, left, want)
		}
	}
}
