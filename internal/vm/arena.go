package vm

import (
	"github.com/eyrie-ml/eyrie/hal"
	"github.com/eyrie-ml/eyrie/internal/mem"
)

// An arena is the memory of a call's temporary values, kept for the next.
type arena struct {
	buffer hal.Buffer
	slack  mem.Slack
	need   int64 // the most that a function of the call under way has needed
}

func (a *arena) fit(device hal.Device, need int64) error {
	if a.need = max(a.need, need); a.buffer != nil && a.buffer.Len() >= need {
		return nil
	}
	a.free()
	buffer, err := device.Allocate(need)
	if err == nil {
		a.buffer = buffer
	}
	return err
}

// endCall replaces memory that many whole calls have found too large. A call's small segments say nothing of that.
func (a *arena) endCall(device hal.Device) {
	if a.buffer != nil && a.slack.TooLarge(a.buffer.Len(), a.need) {
		a.free()
		_ = a.fit(device, a.need) // the next call tries again, and reports any error
	}
	a.need = 0
}

func (a *arena) free() {
	if a.buffer != nil {
		a.buffer.Free()
		a.buffer = nil
	}
}
