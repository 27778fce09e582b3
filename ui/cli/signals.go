package cli

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// stopDeadline is how long a command gets to wind up after a signal. Sessions and exports
// stay whole wherever the process ends, so one that is stuck, say on a read, is cut short.
const stopDeadline = 900 * time.Millisecond

// screenIsUp suspends the deadline: the screen must restore the terminal first.
var screenIsUp atomic.Bool

// signalError says that a signal ended the command.
type signalError struct{ signal syscall.Signal }

func (e signalError) Error() string { return e.signal.String() }
func (e signalError) exitCode() int { return 128 + int(e.signal) }

// errStopped ends a command as Ctrl-C does, when the request came by key or through the session.
var errStopped = signalError{syscall.SIGINT}

// cancelOnSignal gives a context that Ctrl-C or SIGTERM cancels, with a signalError as its cause.
func cancelOnSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		stopped := signalError{(<-signals).(syscall.Signal)}
		cancel(stopped)
		time.Sleep(stopDeadline)
		if !screenIsUp.Load() {
			os.Exit(stopped.exitCode())
		}
	}()
	return ctx
}

// outliveConnection lets a long command run on when its terminal or its output pipe goes away.
func outliveConnection() { signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE) }
