package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/eyrie-ml/eyrie/compiler"
)

// statusInterval is how often a status line is drawn. Work that takes less shows none.
const statusInterval = 250 * time.Millisecond

func isTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// A status is a line on a terminal that says what is being done, and for how long.
type status struct {
	mu   sync.Mutex
	text string
}

func (s *status) set(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text = fmt.Sprintf(format, args...)
}

// withStatus runs work, and shows its status meanwhile if w is a terminal.
func withStatus(w io.Writer, work func(*status)) {
	var s status
	if isTerminal(w) {
		var drawing sync.WaitGroup
		done := make(chan struct{})
		drawing.Go(func() { s.draw(w, done) })
		defer drawing.Wait()
		defer close(done)
	}
	work(&s)
}

// draw ignores errors, which should not stop the work.
func (s *status) draw(w io.Writer, done <-chan struct{}) {
	start, width := time.Now(), 0
	for ticks := time.Tick(statusInterval); ; {
		select {
		case <-done:
			if width > 0 {
				_, _ = fmt.Fprintf(w, "\r%*s\r", width, "")
			}
			return
		case <-ticks:
			s.mu.Lock()
			line := fmt.Sprintf("%s, %.1f s", s.text, time.Since(start).Seconds())
			s.mu.Unlock()
			width = max(width, len(line))
			_, _ = fmt.Fprintf(w, "\r%-*s", width, line)
		}
	}
}

func (s *status) compiling(p compiler.Progress) {
	s.set("compiling: %s (step %d of %d)", p.Pass, p.Done+1, p.Total)
}

// A reportingWriter shows how much it has written.
type reportingWriter struct {
	io.Writer
	status         *status
	written, total int64
}

func (w *reportingWriter) Write(data []byte) (n int, err error) {
	const piece = 16 << 20
	for n < len(data) && err == nil {
		w.status.set("writing: %s of %s", byteCount(w.written), byteCount(max(w.total, w.written)))
		var more int
		more, err = w.Writer.Write(data[n:min(n+piece, len(data))])
		n, w.written = n+more, w.written+int64(more)
	}
	return n, err
}
