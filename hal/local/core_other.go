//go:build !linux

package local

// Here a thread does not know its core, and so spins until it sleeps.

func currentCore() uint32 { return 0 }

func yieldCore() {}
