package session

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"winnow/session/store"
	"winnow/sorting"
)

// What a session folder holds, beside its sorting folders.
const (
	headerFile    = "session.json"
	progressFile  = "progress.json"
	stopFile      = "stop"
	reserveFile   = "reserve"
	editLock      = "edit.lock" // held to write a journal
	jobLock       = "job.lock"  // held to write the header or to fill a sorting folder
	previewFolder = "preview"   // the sorting folder of the provisional units
)

// lockPatience outlasts a holder that is only looking, or is on its way out.
const lockPatience = 150 * time.Millisecond

// Plan says what a session is made of.
type Plan struct {
	Recording Source           `json:"recording"`
	Settings  sorting.Settings `json:"settings"`
	Imported  string           `json:"imported"` // the phy folder; empty if Winnow sorts
}

// header is session.json. Replacing it is what switches a session from one sorting to another.
type header struct {
	Plan       Plan     `json:"plan"`
	Nearby     []string `json:"nearby"`            // the recording's paths from the session folder, should both move
	Generation int      `json:"generation"`        // numbers the sorting folder
	Outcome    *outcome `json:"outcome"`           // nil until the sorting is whole
	Earlier    *header  `json:"earlier,omitempty"` // the whole sorting that an unfinished one is to replace
}

// outcome sums up a finished job.
type outcome struct {
	Finished time.Time `json:"finished"`
	Units    int       `json:"units"`
	Spikes   int       `json:"spikes"`
	Seconds  float64   `json:"seconds"`
	Labelled bool      `json:"labelled"` // labels or notes were imported
	account
}

func (h *header) folder(dir string) folder {
	return folder(filepath.Join(dir, fmt.Sprintf("sorting-%d", h.Generation)))
}

func preview(dir string) folder { return folder(filepath.Join(dir, previewFolder)) }

func (h *header) save(dir string) error { return store.Save(filepath.Join(dir, headerFile), h) }

func (h *header) curated(dir string) bool {
	return h.Outcome != nil && h.Outcome.Labelled || h.folder(dir).edited() || preview(dir).edited()
}

func loadHeader(dir string) (*header, error) {
	if !Is(dir) {
		if _, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("%q is %w: %w", dir, ErrNotSession, errors.Unwrap(err))
		}
		return nil, fmt.Errorf("%q is %w", dir, ErrNotSession)
	}
	var h header
	path := filepath.Join(dir, headerFile)
	if err := store.Load(path, &h); err != nil {
		return nil, store.Required(path, err)
	}
	return &h, nil
}

// Is tells whether path is a session folder, whole or not.
func Is(path string) bool {
	first := header{Generation: 1}
	if first.folder(path).whole() || exists(filepath.Join(path, jobLock)) && exists(filepath.Join(path, editLock)) {
		return true
	}
	// Other programs, too, write files of the header's name.
	return exists(filepath.Join(path, headerFile)) &&
		(filepath.Ext(filepath.Clean(path)) == Extension || store.IsDocument(filepath.Join(path, headerFile)))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// State is how far a session has come.
type State string

// The states of a session.
const (
	Pending State = "pending" // its job has not started, or was interrupted
	Running State = "running"
	Failed  State = "failed" // its job can be run again
	Ready   State = "ready"
)

// Status describes a session without opening it.
type Status struct {
	Version     int
	Plan        Plan
	State       State
	Provisional bool // Open gives provisional units
	Curated     bool

	// As sorted, before any edit; known when Ready.
	Units, Spikes int
	Seconds       float64

	Worker   Holder // when Running
	Progress Progress
	Notices  []string
	Timings  []sorting.Timing
	Program  string
	Device   string
	Failure  string
}

// Inspect reads a session's status. It is cheap enough to poll.
func Inspect(dir string) (Status, error) {
	// The lock comes first: a job that is seen gone has written its last.
	worker, running := store.HeldBy(filepath.Join(dir, jobLock))
	h, err := loadHeader(dir)
	if err != nil {
		return Status{}, err
	}
	status := Status{Version: store.Version, Plan: h.Plan, State: Pending, Curated: h.curated(dir)}
	var latest bulletin
	if done := h.Outcome; done != nil {
		status.State, status.Units, status.Spikes, status.Seconds = Ready, done.Units, done.Spikes, done.Seconds
		latest.account, latest.Progress.Overall = done.account, 1
		running = running && preview(dir).whole() // still carrying labels over
	} else {
		status.Provisional = preview(dir).whole()
		_ = store.Load(filepath.Join(dir, progressFile), &latest) // absent before the job starts
	}
	status.Progress, status.Timings, status.Device = latest.Progress, latest.Timings, Printable(latest.Device)
	status.Program, status.Notices = Printable(latest.Program), printableAll(latest.Notices)
	if latest.DeviceNote != "" {
		status.Notices = append(status.Notices, Printable(latest.DeviceNote))
	}
	switch {
	case running:
		status.State, status.Worker = Running, worker
	case latest.Failure != "":
		status.State, status.Failure = Failed, Printable(latest.Failure)
	}
	return status, nil
}

func printableAll(texts []string) (safe []string) {
	for _, text := range texts {
		safe = append(safe, Printable(text))
	}
	return safe
}
