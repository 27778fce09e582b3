package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"winnow/session"
)

// logFile, in a session, takes what a sort in the background has to say, a crash included.
const logFile = "job.log"

// sortCommand is the start of a command line that sorts a session in another process, on the same device.
// The session holds every other setting, so the settings file is not read again.
func (s *settings) sortCommand() ([]string, error) {
	program, err := os.Executable()
	return append([]string{program, "sort", "--settings=" + os.DevNull}, changedFlags(s.deviceFlags)...), err
}

// startSort fills a session in a process that outlives this one and its terminal, and reports through the session.
// It returns once that process has the session.
func (s *settings) startSort(dir string, flags ...string) error {
	words, err := s.sortCommand()
	if err != nil {
		return err
	}
	child := exec.Command(words[0], slices.Concat(words[1:], flags, []string{"--", dir})...)
	child.SysProcAttr = detached()
	log, err := os.OpenFile(filepath.Join(dir, logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err == nil {
		defer log.Close()
		child.Stderr = log
		err = child.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot start the sort of %s: %w", dir, err)
	}
	exited := make(chan error, 1)
	go func() { exited <- child.Wait() }()
	for {
		select {
		case err := <-exited:
			if status, _ := session.Inspect(dir); err != nil && status.State == session.Pending {
				return fmt.Errorf("the sort did not start (%w): %s says why", err, log.Name())
			}
			return nil
		case <-time.After(5 * time.Millisecond):
			if status, err := session.Inspect(dir); err != nil || status.State == session.Running {
				return err
			}
		}
	}
}
