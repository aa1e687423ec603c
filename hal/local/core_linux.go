package local

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// currentCore returns the core that this thread is on, counting from 1, or else 0.
func currentCore() uint32 {
	var core uint32
	if _, _, errno := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0); errno != 0 {
		return 0
	}
	return core + 1
}

// yieldCore lets a thread that is queued for this core have it.
func yieldCore() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
