//go:build !amd64

package cpu

// HasSeparateAdders reports whether this processor adds floats in units beside those for multiply-adds.
func HasSeparateAdders() bool { return false }
