package cli

import (
	"cmp"
	"fmt"
	"slices"

	"winnow/recording"
	"winnow/session"
	"winnow/sorting"
)

// sessionFacts describe a session.
type sessionFacts struct {
	Session       string             `json:"session"`
	FormatVersion int                `json:"format_version"`
	State         session.State      `json:"state"`
	Progress      float64            `json:"progress"` // 0 to 1
	Failure       string             `json:"failure,omitempty"`
	Imported      string             `json:"imported_from,omitempty"`
	Settings      sorting.Settings   `json:"settings"`
	Recording     recording.Options  `json:"recording_settings"`
	Program       string             `json:"program,omitempty"`
	Device        string             `json:"device,omitempty"`
	StageSeconds  map[string]float64 `json:"stage_seconds"`
	Notices       []string           `json:"notices"`
	*resultFacts

	state string
}

// resultFacts describe a finished session as its edits have left it.
type resultFacts struct {
	SortedSeconds float64               `json:"sorted_s"`
	Units         int                   `json:"n_units"`
	Spikes        int                   `json:"n_spikes"`
	Labels        map[session.Label]int `json:"labels"`
	Edits         int                   `json:"n_edits"`
	Unreadable    string                `json:"recording_problem,omitempty"`
}

func describeSession(dir string) (description, error) {
	status, err := session.Inspect(dir)
	if err != nil {
		return description{}, err
	}
	facts := &sessionFacts{
		Session: dir, FormatVersion: status.Version, State: status.State, Progress: status.Progress.Overall, Failure: status.Failure,
		Imported: status.Plan.Imported, Settings: status.Plan.Settings, Recording: status.Plan.Recording.Options,
		Program: status.Program, Device: status.Device,
		StageSeconds: map[string]float64{}, Notices: orEmpty(status.Notices), state: describeState(dir, status),
	}
	for _, timing := range status.Timings {
		facts.StageSeconds[string(timing.Stage)] += timing.Elapsed.Seconds()
	}
	found := description{sessionFacts: facts}
	if info := status.Plan.Recording.Info; info != nil {
		found.recordingFacts = newRecordingFacts(info)
	}
	if status.State != session.Ready {
		return found, nil
	}
	return found, viewing(dir, func(opened *session.Session) error {
		facts.Progress, facts.resultFacts = 1, newResultFacts(opened)
		if found.recordingFacts == nil {
			space := opened.Snapshot().Sorting.Set.Space
			facts.Notices = append(facts.Notices, fmt.Sprintf("It has no recording; its spikes were timed at %g Hz.", space.SampleRate))
		}
		return nil
	})
}

func newResultFacts(opened *session.Session) *resultFacts {
	snapshot := opened.Snapshot()
	facts := &resultFacts{
		SortedSeconds: snapshot.Sorting.Set.Seconds(), Units: len(snapshot.Units()),
		Labels: map[session.Label]int{session.Good: 0, session.MUA: 0, session.Noise: 0},
		Edits:  len(slices.DeleteFunc(slices.Clone(snapshot.History()), func(step session.Step) bool { return step.Undone })),
	}
	for _, unit := range snapshot.Units() {
		facts.Spikes += unit.Spikes
		facts.Labels[unit.Label()]++
	}
	if _, err := opened.Recording(); err != nil && len(opened.Plan().Recording.Paths) > 0 {
		facts.Unreadable = err.Error()
	}
	return facts
}

func (f *sessionFacts) rows() [][]string {
	rows := [][]string{{"session", f.Session}, {"state", f.state}}
	add := func(name, text string) {
		if text != "" {
			rows = append(rows, []string{name, text})
		}
	}
	if f.resultFacts != nil {
		add("units", fmt.Sprintf("%d: %d good, %d mua, %d noise", f.Units, f.Labels[session.Good], f.Labels[session.MUA], f.Labels[session.Noise]))
		add("sorted", session.CountGrouped(f.Spikes, "spike")+" in "+formatSeconds(f.SortedSeconds))
		add("curation", session.CountGrouped(f.Edits, "edit"))
		add("problem", f.Unreadable)
	}
	if add("imported from", f.Imported); f.Imported == "" {
		add("settings", describeSettings(f.Recording, f.Settings))
	}
	add("made by", f.Program)
	add("device", f.Device)
	for _, notice := range f.Notices {
		add("notice", notice)
	}
	return rows
}

// describeSettings gives the flags that repeat a sort.
func describeSettings(facts recording.Options, used sorting.Settings) string {
	s := newSettings()
	s.recording, s.sorting = facts, used
	return cmp.Or(quoteAll(append(changedFlags(s.recordingFlags), changedFlags(s.sortFlags)...)), "the defaults")
}
