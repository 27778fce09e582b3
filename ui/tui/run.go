// Package tui is Winnow's screen: opening a recording, following its sort, and curating the units.
//
// All state is changed on one goroutine, which does no I/O. Whatever may be slow runs in the
// background and hands back a function that applies its result (see background.go). After every
// message, the screen's sync method asks for whatever its state now needs.
package tui

import (
	"context"
	"errors"
	"runtime"

	tea "charm.land/bubbletea/v2"

	"winnow/compute"
	"winnow/recording"
	"winnow/sorting"
	"winnow/themes"
)

// framesPerSecond bounds the wait for a frame; one is sent only when something has changed.
const framesPerSecond = 120

// Config says what to open and how.
type Config struct {
	Path      string            // recording, session or phy folder; "" offers recent sessions and files
	Session   string            // where the session goes; "" is its default place
	Recording recording.Options // the screen asks for what is missing
	RawPath   string            // the recording of a phy folder
	Settings  sorting.Settings
	Theme     themes.Theme
	ASCII     bool
	// OpenDevice gives the device for refits. It is called at most once, and Run closes the device.
	OpenDevice func() (compute.Device, error)
	// StartSort starts a process that fills the session at dir and outlives the screen.
	StartSort func(dir string) error
}

// Outcome is how the user left.
type Outcome struct {
	Farewell    string // to print, unless empty
	Interrupted bool   // by Ctrl-C
}

// Run takes over the terminal until the user leaves or ctx ends, and restores it whatever happens.
func Run(ctx context.Context, cfg Config) (Outcome, error) {
	spareThreads()
	return run(ctx, newApp(ctx, cfg))
}

// spareThreads lets a key and its frame start while panes keep every core busy: the system
// interrupts a thread sooner than Go does. A lower limit on cores is left as it is.
func spareThreads() {
	if cores := runtime.NumCPU(); runtime.GOMAXPROCS(0) == cores {
		runtime.GOMAXPROCS(cores + 2)
	}
}

func run(ctx context.Context, a *app, options ...tea.ProgramOption) (Outcome, error) {
	options = append(options, tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond))
	_, err := tea.NewProgram(a, options...).Run()
	if errors.Is(err, tea.ErrProgramPanic) {
		return Outcome{}, errors.New("the screen failed; every edit that it showed is saved")
	}
	if ctx.Err() != nil { // the terminal may be gone, and writing to it has then failed too
		err = nil
	}
	closing := a.close()
	return a.outcome, errors.Join(a.failure, err, closing)
}
