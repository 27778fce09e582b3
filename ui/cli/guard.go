package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
)

// A process cannot restore the terminal after a panic on any goroutine, a fault in a GPU's driver or
// a kill. So the screen runs in a second process, and the first guards the terminal.

// guardVariable gives the screen's process the id of its guard.
const guardVariable = "WINNOW_GUARD"

// leaveScreen undoes the modes that the screen sets.
var leaveScreen = ansi.ResetModifyOtherKeys + ansi.KittyKeyboard(0, 1) + ansi.ResetStyle + ansi.ResetMode(
	ansi.ModeSynchronizedOutput, ansi.ModeMouseButtonEvent, ansi.ModeMouseAnyEvent, ansi.ModeMouseExtSgr,
	ansi.ModeFocusEvent, ansi.ModeBracketedPaste,
) + ansi.ResetModeAltScreenSaveCursor + ansi.ShowCursor + ansi.ResetBackgroundColor + ansi.ResetForegroundColor

func isGuarded() bool { return os.Getenv(guardVariable) == strconv.Itoa(os.Getppid()) }

// guard runs this command line again as the screen's process, and ends as that does.
func guard(ctx context.Context) error {
	guarding.Store(true)
	program, err := os.Executable()
	if err != nil {
		return err
	}
	before, err := term.GetState(os.Stdin.Fd())
	if err != nil {
		return err
	}
	var complaints strings.Builder // held back, since they would vanish with the screen
	screen := exec.CommandContext(ctx, program, os.Args[1:]...)
	screen.Env = append(os.Environ(), fmt.Sprint(guardVariable, "=", os.Getpid()))
	screen.Stdin, screen.Stdout, screen.Stderr = os.Stdin, os.Stdout, &complaints
	screen.Cancel, screen.WaitDelay = func() error { return screen.Process.Signal(syscall.SIGTERM) }, stopDeadline
	if err = screen.Run(); screen.ProcessState == nil {
		return err
	}

	after, stateErr := term.GetState(os.Stdin.Fd())
	crashed := stateErr == nil && !reflect.DeepEqual(before, after)
	if crashed {
		_ = term.Restore(os.Stdin.Fd(), before) // fails only if the terminal is gone
		fmt.Print(leaveScreen)
	}
	for line := range strings.Lines(complaints.String()) {
		say(os.Stderr, "%s", strings.TrimSuffix(line, "\n"))
	}
	switch code := screen.ProcessState.ExitCode(); {
	case ctx.Err() != nil:
		return errStopped
	case crashed || code < 0:
		return fmt.Errorf("the screen failed (%v); every edit that it showed is saved", screen.ProcessState)
	case code > 0:
		return exitError(code)
	}
	return nil
}

// whileGuarded gives a context that ends when the guard has been killed.
func whileGuarded(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for isGuarded() && ctx.Err() == nil {
			time.Sleep(50 * time.Millisecond)
		}
	}()
	return ctx, cancel
}
