package cli

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached starts a child without a console, so that closing this one does not end it.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
