//go:build unix

package cli

import (
	"syscall"
	"time"
)

// detached gives a child its own session, out of reach of the terminal's hang-up and Ctrl-C.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// cpuTime is what the process has used so far, on all cores.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
