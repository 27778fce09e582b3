package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"winnow/recording"
	"winnow/session"
)

// entryState is where a recording stands in a batch.
type entryState string

const (
	stateWaiting   entryState = "waiting"
	stateRunning   entryState = "running" // in another process
	stateSubmitted entryState = "submitted"
	stateSorted    entryState = "sorted" // by this run
	stateDone      entryState = "done"   // earlier
	stateFailed    entryState = "failed"
)

// entry is one recording of a batch.
type entry struct {
	Recording   string     `json:"recording"`
	Stream      string     `json:"stream,omitempty"`
	Session     string     `json:"session,omitempty"`
	Phy         string     `json:"phy,omitempty"`
	State       entryState `json:"state"`
	Problem     string     `json:"problem,omitempty"` // why it failed, now or on the last try
	Units       int        `json:"n_units"`
	Spikes      int        `json:"n_spikes"`
	Seconds     float64    `json:"sorted_s"`
	SortSeconds float64    `json:"took_s,omitempty"`

	plan  session.Plan
	ready bool // the session is finished; its export may not be
}

// survey finds the recordings and their state. It writes nothing.
func (b *batch) survey(ctx context.Context, folders []string) ([]*entry, error) {
	var entries []*entry
	seen := map[[2]string]bool{}  // by absolute path and stream, since folders may overlap
	owners := map[string]*entry{} // by session
	for _, folder := range folders {
		all, err := recording.Find(ctx, folder)
		if err != nil {
			return nil, err
		}
		for _, found := range all {
			absolute, err := filepath.Abs(found.Path)
			if err != nil {
				return nil, err
			}
			key := [2]string{absolute, found.Stream}
			if seen[key] || inSession(absolute) || found.Stream != "" && !strings.Contains(found.Stream, b.recording.Stream) {
				continue
			}
			seen[key] = true
			e := &entry{Recording: found.Path, Stream: found.Stream}
			entries = append(entries, e)
			if err := b.place(e, folder, found); err != nil {
				e.fail(err)
			} else if owner := owners[e.Session]; owner != nil {
				e.fail(fmt.Errorf("its session %s would be that of %s too", e.Session, owner.name()))
				e.Session = ""
			} else {
				owners[e.Session] = e
				e.inspect()
			}
		}
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("there is no recording under %s", strings.Join(folders, " or "))
	}
	return entries, nil
}

// inSession tells whether a file is one of a session's arrays, which look like flat recordings.
func inSession(path string) bool { return session.Is(filepath.Dir(filepath.Dir(path))) }

// place gives an entry its plan, its session and its phy folder.
func (b *batch) place(e *entry, folder string, found recording.Found) (err error) {
	if found.Err != nil {
		return found.Err
	}
	e.plan = b.plan(found.Path)
	options := &e.plan.Recording.Options
	options.Stream = found.Stream
	if !found.Bare {
		*options = recording.Options{Stream: found.Stream, Trust: b.recording.Trust}
		info, err := recording.Describe([]string{found.Path}, *options)
		if err != nil { // a header without a rate, say: the flags may mend it
			*options = b.recording
			options.Stream = found.Stream
		} else {
			if !info.HasGeometry {
				options.Probe = b.recording.Probe
			}
			if !info.HasGain {
				options.UVPerBit = b.recording.UVPerBit
			}
		}
	}

	if b.outputDir == "" {
		e.Session, _, err = session.Locate(found.Path, *options)
	} else {
		e.Session, err = mirroredSession(b.outputDir, folder, found)
	}
	if b.phy && err == nil {
		e.Phy = strings.TrimSuffix(e.Session, session.Extension) + "_phy"
	}
	return err
}

// mirroredSession repeats under outputDir a recording's path from the searched folder on, the folder's name included.
func mirroredSession(outputDir, folder string, found recording.Found) (string, error) {
	root, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	path, err := filepath.Abs(found.Path)
	if err != nil {
		return "", err
	}
	below, err := filepath.Rel(filepath.Dir(root), path)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(outputDir, filepath.Dir(below), session.Name(path, found.Stream))
	if status, err := session.Inspect(dir); err == nil && !slices.Contains(status.Plan.Recording.Paths, path) {
		return "", fmt.Errorf("%s is the session of another path; `winnow relink` mends that if the recording has moved", dir)
	}
	return dir, nil
}

func (e *entry) name() string {
	if e.Stream == "" {
		return e.Recording
	}
	return e.Recording + " (" + e.Stream + ")"
}

func (e *entry) fail(err error) { e.State, e.Problem = stateFailed, err.Error() }

// inspect reads the entry's state from its session.
func (e *entry) inspect() {
	e.State = stateWaiting
	if !session.Is(e.Session) {
		return
	}
	status, err := session.Inspect(e.Session)
	if err != nil {
		e.fail(err)
		return
	}
	e.ready, e.Problem = status.State == session.Ready, status.Failure
	if status.State == session.Running {
		e.State = stateRunning
	}
	if e.ready {
		e.Units, e.Spikes, e.Seconds = status.Units, status.Spikes, status.Seconds
		if _, err := os.Stat(e.Phy); e.Phy == "" || err == nil {
			e.State = stateDone
		}
	}
}

// create makes the entry's session unless it is finished, and reports whether there is one to run.
func (e *entry) create() bool {
	if e.inspect(); e.State != stateWaiting { // another process may have taken it since the survey
		return false
	}
	if e.ready {
		return true
	}
	err := os.MkdirAll(filepath.Dir(e.Session), 0o777)
	if err == nil {
		err = session.Create(e.Session, e.plan)
	}
	if err != nil {
		e.fail(err)
	}
	return err == nil
}

// sortArguments follow settings.sortCommand.
func (e *entry) sortArguments() []string {
	if e.Phy == "" {
		return []string{"--", e.Session}
	}
	return []string{"--phy=" + e.Phy, "--", e.Session}
}

func waitingEntries(entries []*entry) []*entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.State != stateWaiting })
}
