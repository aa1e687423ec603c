package main

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/eyrie-ml/eyrie/examples/apps/internal/embedding"
)

const (
	modelName = "all-MiniLM-L6-v2"
	maxBytes  = 1 << 20 // of a request
	maxTexts  = 256
)

type object = map[string]any

type request struct {
	Input          any
	EncodingFormat string `json:"encoding_format"`
	Dimensions     int
}

func newHandler(embedder *embedding.Embedder) http.Handler {
	running := semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))) // more would take memory and gain no speed
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/embeddings", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBytes))
		if err != nil {
			fail(w, http.StatusBadRequest, err)
			return
		}
		req, texts, err := parse(body)
		if err != nil {
			fail(w, http.StatusBadRequest, err)
			return
		}
		// The context ends when the client leaves, and so does the wait or the work.
		if err := running.Acquire(r.Context(), 1); err != nil {
			fail(w, http.StatusServiceUnavailable, err)
			return
		}
		embeddings, err := embedder.Embed(r.Context(), texts)
		running.Release(1)
		switch {
		case err != nil:
			fail(w, http.StatusInternalServerError, err)
		case req.Dimensions != 0 && req.Dimensions != len(embeddings[0].Vector):
			fail(w, http.StatusBadRequest, fmt.Errorf("dimensions can only be %d", len(embeddings[0].Vector)))
		default:
			reply(w, http.StatusOK, list(embeddings, req.EncodingFormat))
		}
	})
	return mux
}

func parse(body []byte) (req request, texts []string, err error) {
	if err := json.Unmarshal(body, &req); err != nil {
		return req, nil, err
	}
	if f := req.EncodingFormat; f != "" && f != "float" && f != "base64" {
		return req, nil, fmt.Errorf("encoding_format must be float or base64, not %q", f)
	}
	inputs, isList := req.Input.([]any)
	if !isList {
		inputs = []any{req.Input}
	}
	if len(inputs) == 0 || len(inputs) > maxTexts {
		return req, nil, fmt.Errorf("input must have 1 to %d texts, not %d", maxTexts, len(inputs))
	}
	for _, input := range inputs {
		text, ok := input.(string)
		if !ok {
			return req, nil, errors.New("input must be a string or a list of strings")
		}
		texts = append(texts, text)
	}
	return req, texts, nil
}

func list(embeddings []embedding.Embedding, format string) object {
	data, tokens := make([]object, len(embeddings)), 0
	for i, e := range embeddings {
		data[i] = object{"object": "embedding", "index": i, "embedding": e.Vector}
		if format == "base64" { // which is how JSON writes bytes
			data[i]["embedding"], _ = binary.Append(nil, binary.LittleEndian, e.Vector)
		}
		tokens += e.Tokens
	}
	return object{"object": "list", "model": modelName, "data": data, "usage": object{"prompt_tokens": tokens, "total_tokens": tokens}}
}

func fail(w http.ResponseWriter, status int, err error) {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		status, err = http.StatusRequestEntityTooLarge, fmt.Errorf("a request can have at most %d bytes", tooLarge.Limit)
	}
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	reply(w, status, object{"error": object{"message": err.Error(), "type": kind}})
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client that has left cannot be told
}
