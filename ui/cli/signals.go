package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// stopDeadline is how long a command gets to wind up after a signal. Sessions and exports
// stay whole wherever the process ends, so one that is stuck, say on a read, is cut short.
const stopDeadline = 700 * time.Millisecond

// guarding lifts the deadline from a process that must restore the terminal first.
var guarding atomic.Bool

// exitError ends a command with an exit code, and nothing more to say.
type exitError int

func (e exitError) Error() string { return fmt.Sprint("exit status ", int(e)) }

// bySignal is added to a signal's number, as shells do.
const bySignal = 128

// errStopped ends a command as Ctrl-C does, when the request came by key or through the session.
var errStopped = exitError(bySignal + syscall.SIGINT)

// cancelOnSignal gives a context that Ctrl-C or SIGTERM cancels, with an exitError as its cause.
func cancelOnSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		stopped := exitError(bySignal + (<-signals).(syscall.Signal))
		cancel(stopped)
		time.Sleep(stopDeadline)
		if !guarding.Load() {
			os.Exit(int(stopped))
		}
	}()
	return ctx
}

// outliveConnection lets a long command run on when its terminal or its output pipe goes away.
func outliveConnection() { signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE) }
