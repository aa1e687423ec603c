package frontend

import (
	"time"

	"golang.org/x/sys/unix"
)

// shedPages keeps a large mapped file from counting as the process's memory: until
// done is closed, it hands the pages that have been read back to the page cache.
func shedPages(data []byte, done <-chan struct{}) {
	for ticks := time.Tick(50 * time.Millisecond); ; {
		select {
		case <-done:
			return
		case <-ticks:
			_ = unix.Madvise(data, unix.MADV_DONTNEED) // only advice
		}
	}
}
