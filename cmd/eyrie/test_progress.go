package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/eyrie-ml/eyrie/internal/result"
	"github.com/eyrie-ml/eyrie/internal/suite"
)

var statusWords = map[result.Status]string{
	result.Pass: "Passed", result.Fail: "Failed", result.Unsupported: "Unsupported", result.NotRun: "Not Run",
}

// progress prints each result as it comes, and a summary at the end. A terminal
// gets one line of counts in place of the tests that pass.
type progress struct {
	out, notes       io.Writer
	asJSON, terminal bool
	start            time.Time

	tests   []*suite.Test
	results map[*suite.Test]result.Result
	tally   result.Tally
	shown   int   // the width of the line of counts
	err     error // of the first write that failed
}

func newProgress(cmd *cobra.Command, tests []*suite.Test, asJSON bool) *progress {
	p := &progress{
		out: cmd.OutOrStdout(), notes: cmd.OutOrStdout(), asJSON: asJSON, start: time.Now(),
		tests: tests, results: map[*suite.Test]result.Result{}, tally: result.Tally{},
	}
	if asJSON {
		p.notes = cmd.ErrOrStderr()
	}
	p.terminal = isTerminal(p.notes)
	p.showCounts()
	return p
}

func (p *progress) printf(format string, args ...any) {
	_, err := fmt.Fprintf(p.notes, format, args...)
	p.err = cmp.Or(p.err, err)
}

func (p *progress) showCounts() {
	if p.terminal {
		counts := fmt.Sprintf("[%d/%d] %s", len(p.results), len(p.tests), p.tally)
		p.printf("%s", counts)
		p.shown = len(counts)
	}
}

// hideCounts uses no escape code, which not every console knows.
func (p *progress) hideCounts() {
	if p.terminal {
		p.printf("\r%*s\r", p.shown, "")
	}
}

func (p *progress) add(t *suite.Test, r result.Result) {
	p.results[t] = r
	p.tally[r.Status]++
	p.hideCounts()
	switch {
	case p.asJSON:
		p.err = cmp.Or(p.err, json.NewEncoder(p.out).Encode(r))
	case r.Status != result.Pass || !p.terminal:
		p.printf("%-11s %6.2f s  %s\n", statusWords[r.Status], r.Seconds, displayText(r.Name))
		for line := range strings.Lines(r.Message) {
			p.printf("    %s\n", printable(strings.TrimSuffix(line, "\n")))
		}
	}
	p.showCounts()
}

func (p *progress) inOrder() []result.Result {
	return convert(p.tests, func(t *suite.Test) result.Result { return p.results[t] })
}

// finish sums up, unless the run was cut short.
func (p *progress) finish() error {
	if p.hideCounts(); len(p.results) < len(p.tests) {
		return p.err
	}
	p.printf("\n")
	reasons := map[string]int{}
	for _, r := range p.inOrder() {
		if r.Status == result.NotRun {
			reasons[r.Message]++
		} else if r.Status != result.Pass {
			p.printf("%s: %s\n", statusWords[r.Status], displayText(r.Name))
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		p.printf("%s (%d): %s\n", statusWords[result.NotRun], reasons[reason], printable(reason))
	}
	if n := p.onlyCompiled(); n > 0 {
		p.printf("Only compiled (%d): these passed without running, since they have no driver\n", n)
	}
	p.printf("%s in %.1f s\n", p.tally, time.Since(p.start).Seconds())
	return p.err
}

func (p *progress) onlyCompiled() (n int) {
	for t, r := range p.results {
		if t.CompileOnly() && r.Status == result.Pass {
			n++
		}
	}
	return n
}

func listTests(cmd *cobra.Command, tests []*suite.Test, asJSON bool) error {
	for _, t := range tests {
		if err := show(cmd, listedTest{t.File, t.Name, t.Labels}, asJSON); err != nil {
			return err
		}
	}
	return nil
}

type listedTest struct {
	File   string   `json:"file"`
	Name   string   `json:"name"`
	Labels []string `json:"labels"`
}

func (t listedTest) page() *page {
	var p page
	p.row(displayText(t.Name), strings.Join(convert(t.Labels, displayName), " "))
	return &p
}
