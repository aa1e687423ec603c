package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/hub"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/tokens"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	endOfTurn    = "<|im_end|>"
	chatTemplate = "<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face<|im_end|>\n" +
		"<|im_start|>user\n%s<|im_end|>\n<|im_start|>assistant\n"

	contextTokens = 8192 // the most that the model was trained to read
	chunkTokens   = 128  // of a call, which bounds the memory that a long prompt needs
)

type model struct {
	session   *eyrie.Session
	tokenizer *tokens.BPE
}

func load(ctx context.Context, folder string) (*model, error) {
	data, err := os.ReadFile(filepath.Join(folder, hub.Tokenizer))
	if err != nil {
		return nil, fmt.Errorf("%w (examples/README.md says how to export the model)", err)
	}
	tokenizer, err := tokens.NewBPE(data)
	if err != nil {
		return nil, err
	}
	// The keys and values of earlier tokens stay in the session's state, and grow there.
	mod, err := compiler.CompileFile(ctx, filepath.Join(folder, hub.Network),
		compiler.WithState("past_key_values.*", "present.*"))
	if err != nil {
		return nil, err
	}
	session, err := eyrie.NewSession(mod)
	return &model{session, tokenizer}, err
}

// answer writes up to limit tokens to w, and closes it. It returns how long after the start each token came.
func (m *model) answer(ctx context.Context, w io.WriteCloser, prompt string, limit int, pick func([]float32) int) (times []time.Duration, err error) {
	defer func() { err = errors.Join(err, w.Close()) }()
	start := time.Now()
	unread, err := m.tokenizer.Encode(fmt.Sprintf(chatTemplate, prompt))
	if err != nil {
		return nil, err
	}
	if len(unread) >= contextTokens {
		return nil, fmt.Errorf("the prompt has %d tokens, and the model has room for %d with its answer", len(unread), contextTokens)
	}

	r := reader{session: m.session.WithState(m.session.NewState())}
	for range min(limit, contextTokens-len(unread)) {
		var logits []float32
		for chunk := range slices.Chunk(unread, chunkTokens) {
			if logits, err = r.read(ctx, chunk); err != nil {
				return nil, err
			}
		}
		unread = []int64{int64(pick(logits))}
		text := m.tokenizer.Bytes(unread[0])
		if string(text) == endOfTurn {
			break
		}
		if _, err := w.Write(text); err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
	}
	return times, nil
}

// A reader is the model partway through one text.
type reader struct {
	session *eyrie.Session
	mask    []int64 // a 1 for each token so far
}

// read takes the next tokens, and returns the logits of the one after them.
func (r *reader) read(ctx context.Context, ids []int64) ([]float32, error) {
	var positions []int64
	for range ids {
		positions, r.mask = append(positions, int64(len(r.mask))), append(r.mask, 1)
	}
	inputs := eyrie.Values{}
	for name, row := range map[string][]int64{"input_ids": ids, "position_ids": positions, "attention_mask": r.mask} {
		batch, err := tensor.FromSlice(row, 1, len(row))
		if err != nil {
			return nil, err
		}
		inputs[name] = batch
	}
	outputs, err := r.session.Run(ctx, inputs)
	if err != nil {
		return nil, err
	}
	logits, err := tensor.Data[float32](outputs["logits"])
	return logits[len(logits)-len(logits)/len(ids):], err
}
