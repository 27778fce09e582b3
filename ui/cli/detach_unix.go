//go:build unix

package cli

import "syscall"

// detached gives a child its own session, out of reach of the terminal's hang-up and Ctrl-C.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
