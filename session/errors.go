package session

import (
	"errors"

	"winnow/session/store"
)

// Errors to test for with errors.Is.
var (
	ErrNotSession  = errors.New("not a Winnow session")
	ErrNotReady    = errors.New("the session's sort has not finished")
	ErrCurated     = errors.New("the session holds curation, which is never overwritten")
	ErrProvisional = errors.New("provisional units can be labelled, but not edited")
	ErrNoRecording = errors.New("the recording is unavailable")
	ErrStale       = errors.New("the units changed while the edit was being computed: try it again")

	errView   = errors.New("the session was opened for reading only")
	errClosed = errors.New("the session is closed")
)

type (
	// Holder is a process that edits or sorts a session.
	Holder = store.Holder
	// HeldError reports that another process edits or sorts a session.
	HeldError = store.HeldError
	// DamageError names a file of a session that is not what was written.
	DamageError = store.DamageError
	// VersionError reports a session written by a newer Winnow.
	VersionError = store.VersionError
)

// Printable makes text safe for one line of a terminal.
func Printable(text string) string { return store.Printable(text) }
