// Package hub fetches models from Hugging Face, into the cache that its Python
// library uses. It honours HF_ENDPOINT, HF_TOKEN, HF_HOME and HF_HUB_CACHE.
//
// Imports: nothing of ours.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// The names that Hugging Face's repositories give to a model's files.
const (
	Network   = "onnx/model.onnx"
	Tokenizer = "tokenizer.json"
	Config    = "config.json"
)

// A Model is some files of a repository. They never change, because the commit is fixed.
type Model struct {
	Repo, Commit string
	Files        []string
}

// MiniLM is all-MiniLM-L6-v2, which embeds sentences.
var MiniLM = Model{"Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", []string{Tokenizer, Network}}

// Folder returns a folder that has the model's files: own, unless that is empty, and
// otherwise one in the cache. Only files that the cache lacks need the network.
func (m Model) Folder(ctx context.Context, own string) (string, error) {
	if own != "" {
		return own, nil
	}
	cache, err := cacheFolder()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "models--"+strings.ReplaceAll(m.Repo, "/", "--"), "snapshots", m.Commit)
	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	for _, name := range m.Files {
		file := filepath.Join(folder, name)
		if _, err := os.Stat(file); err == nil {
			continue
		}
		log.Printf("downloading %s of %s", name, m.Repo)
		if err := download(ctx, endpoint+path.Join("/", m.Repo, "resolve", m.Commit, name), file); err != nil {
			return "", fmt.Errorf("downloading %s of %s: %w", name, m.Repo, err)
		}
	}
	return folder, nil
}

func cacheFolder() (string, error) {
	if cache := os.Getenv("HF_HUB_CACHE"); cache != "" {
		return cache, nil
	}
	if home := os.Getenv("HF_HOME"); home != "" {
		return filepath.Join(home, "hub"), nil
	}
	if caches := os.Getenv("XDG_CACHE_HOME"); caches != "" {
		return filepath.Join(caches, "huggingface", "hub"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".cache", "huggingface", "hub"), err
}

func download(ctx context.Context, url, file string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	if token := os.Getenv("HF_TOKEN"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token) // net/http drops it on a redirect to another domain
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %q", request.URL.Host, response.Status)
	}
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return save(file, response.Body)
	}
	return save(file, io.TeeReader(response.Body, progressbar.DefaultBytes(response.ContentLength)))
}

// save gives the file its name last, so that a broken download leaves nothing behind.
func save(file string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(file), "*.incomplete")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	_, err = io.Copy(partial, content)
	if err := errors.Join(err, partial.Chmod(0o644), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), file)
}
