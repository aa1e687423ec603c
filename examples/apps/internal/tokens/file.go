package tokens

import (
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"strings"
)

// file is what this package reads of a tokenizer.json.
type file struct {
	Added []struct{ Content string } `json:"added_tokens"`
	Model struct {
		Type   string
		Vocab  map[string]int
		Merges []string
	}

	terms   []string // the vocabulary, by token
	special string   // a pattern for the added tokens, which stand for themselves wherever they occur
}

func parse(data []byte, kind string) (*file, error) {
	var f file
	if err := json.Unmarshal(data, &f); err != nil {
		return nil, fmt.Errorf("reading the tokenizer: %w", err)
	}
	if f.Model.Type != kind || len(f.Added) == 0 {
		return nil, fmt.Errorf("the tokenizer is %q with %d added tokens, not %s with some", f.Model.Type, len(f.Added), kind)
	}
	f.terms = make([]string, len(f.Model.Vocab))
	for term, id := range f.Model.Vocab {
		if id < 0 || id >= len(f.terms) || f.terms[id] != "" {
			return nil, fmt.Errorf("the tokenizer gives %q the number %d, which is taken or out of range", term, id)
		}
		f.terms[id] = term
	}
	var patterns []string
	for _, token := range f.Added {
		if err := f.require(token.Content); err != nil {
			return nil, err
		}
		patterns = append(patterns, regexp.QuoteMeta(token.Content))
	}
	f.special = strings.Join(patterns, "|")
	return &f, nil
}

func (f *file) require(terms ...string) error {
	for _, term := range terms {
		if _, ok := f.Model.Vocab[term]; !ok {
			return fmt.Errorf("the tokenizer's vocabulary lacks %q", term)
		}
	}
	return nil
}

// cut yields all the parts of text, each with whether it is a match or lies between matches.
func cut(text string, pattern *regexp.Regexp) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		start := 0
		for _, match := range pattern.FindAllStringIndex(text, -1) {
			if !yield(text[start:match[0]], false) || !yield(text[match[0]:match[1]], true) {
				return
			}
			start = match[1]
		}
		yield(text[start:], false)
	}
}
