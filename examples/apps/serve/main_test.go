package main

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/eyrie-ml/eyrie/examples/apps/internal/embedding/embeddingtest"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/peer"
)

func post(ctx context.Context, handler http.Handler, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodPost, "/v1/embeddings", strings.NewReader(body)))
	return w
}

func TestRequests(t *testing.T) {
	handler := newHandler(embeddingtest.Toy(t))
	for _, c := range []struct {
		body   string
		status int
		want   string
	}{
		{`{"input": ["x", "y y"], "model": "any"}`, 200, `{"data":[{"embedding":[1,0],"index":0,"object":"embedding"},` +
			`{"embedding":[0,1],"index":1,"object":"embedding"}],"model":"all-MiniLM-L6-v2","object":"list",` +
			`"usage":{"prompt_tokens":7,"total_tokens":7}}`},
		{`{"input": "x", "encoding_format": "base64", "dimensions": 2}`, 200, `"embedding":"AACAPwAAAAA="`},
		{`{"input": "x", "encoding_format": "hex"}`, 400, "float or base64"},
		{`{"input": "x", "dimensions": 1}`, 400, "can only be 2"},
		{`{"input": "x"} and more`, 400, "invalid character"},
		{`{}`, 400, "a string or a list"},
		{`{"input": [1, 2]}`, 400, "a string or a list"},
		{`{"input": []}`, 400, "not 0"},
		{`{"input": [` + strings.Repeat(`"",`, maxTexts) + `""]}`, 400, "not 257"},
		{`{"input": "` + strings.Repeat("x", maxBytes) + `"}`, 413, "at most 1048576 bytes"},
	} {
		if w := post(t.Context(), handler, c.body); w.Code != c.status || !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%.60s: got %d %s, want %d %s", c.body, w.Code, w.Body, c.status, c.want)
		}
	}
}

func TestACancelledRequestIsNotComputed(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if w := post(ctx, newHandler(embeddingtest.Toy(t)), `{"input": "x"}`); w.Code != http.StatusServiceUnavailable {
		t.Errorf("got %d %s", w.Code, w.Body)
	}
}

func TestARequestUnderWayOutlivesShutdown(t *testing.T) {
	ctx, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	listener, stopped := peer.Must(net.Listen("tcp", "localhost:0")), make(chan error)
	go func() {
		stopped <- serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			shutDown()
			select {
			case <-r.Context().Done():
			case <-time.After(50 * time.Millisecond):
				w.WriteHeader(http.StatusAccepted)
			}
		}))
	}()
	response := peer.Must(http.Get("http://" + listener.Addr().String()))
	peer.Must(0, response.Body.Close())
	if err := <-stopped; err != nil || response.StatusCode != http.StatusAccepted {
		t.Errorf("got %s, and error %v", response.Status, err)
	}
}

func TestNoCompilerIsLinked(t *testing.T) {
	packages := string(peer.Must(exec.CommandContext(t.Context(), "go", "list", "-deps").Output()))
	if !strings.Contains(packages, "eyrie/tensor\n") || strings.Contains(packages, "eyrie/compiler\n") {
		t.Errorf("the service links:\n%s", packages)
	}
}
