//go:build !linux

package frontend

func shedPages([]byte, <-chan struct{}) {}
