package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"winnow/recording"
	"winnow/session"
	"winnow/ui/chart"
	"winnow/ui/tui/panes"
)

const (
	pollInterval    = 150 * time.Millisecond // of a sort's progress
	refreshInterval = time.Second            // of another person's edits
	reactionTime    = 400 * time.Millisecond
	// startPolls is how long a sort that was just started may take to say that it runs.
	startPolls = 60
)

// source is what the workbench shows, and the job that may still be making it.
type source struct {
	dir      string
	status   session.Status
	starting int // polls left before a sort that has not shown up counts as stopped
	polling  bool
	notices  []string
	news     string // what became of labels on provisional units; it stays until dismissed
	// justReplaced keeps a key that was meant for a provisional unit from labelling a final one.
	justReplaced bool

	// crew does all work on the session and the recording, and is replaced with them.
	crew       *crew
	jobCrew    *crew
	session    *session.Session // nil until there are units
	snapshot   *session.Snapshot
	opening    bool
	refreshing bool
	// openFailed keeps provisional units that cannot be opened from being tried at every poll.
	openFailed bool

	recording    recording.Recording
	recordingErr error
	ownRecording recording.Recording // opened for traces before the session could be
}

func (w *workbench) attach(o opened) {
	w.dir, w.status, w.crew, w.jobCrew = o.dir, o.status, w.app.newCrew(), w.app.newCrew()
	if o.started {
		w.starting = startPolls
	}
	plan := o.status.Plan.Recording
	if plan.Info != nil {
		w.options.Trace.Centre = int64(o.status.Plan.Settings.StartSeconds*plan.Info.SampleRate) + int64(plan.Info.SampleRate/10)
	}
	if o.status.State == session.Ready {
		w.notices = slices.Clone(o.status.Notices) // old news: for the log alone
	} else if plan.Info == nil {
		w.recordingErr = session.ErrNoRecording
	} else {
		w.notify(plan.Info.Notes)
		background(w.jobCrew, func(context.Context) (recording.Recording, error) {
			return recording.Reopen(plan.Paths, plan.Options, plan.Info)
		}, func(rec recording.Recording, err error) {
			w.ownRecording = rec
			if w.recording == nil {
				w.recording, w.recordingErr = rec, err
			}
		})
	}
	w.notify(o.notices)
	w.syncSource()
}

// notify adds notices to the log, and shows those that are new.
func (w *workbench) notify(notices []string) {
	known := len(w.notices)
	for _, notice := range notices {
		if !slices.Contains(w.notices, notice) {
			w.notices = append(w.notices, notice)
		}
	}
	if fresh := w.notices[known:]; len(fresh) > 0 {
		w.message = message{text: strings.Join(fresh, "  "), style: w.app.look.Warning, logged: true}
	}
}

func (w *workbench) sorting() bool { return w.status.State == session.Running || w.starting > 0 }

func (w *workbench) imported() bool { return w.status.Plan.Imported != "" }

// job names what fills the session.
func (w *workbench) job() string {
	if w.imported() {
		return "import"
	}
	return "sort"
}

func (w *workbench) syncSource() {
	ready := w.status.State == session.Ready
	wanted := ready && (w.snapshot == nil || w.snapshot.Provisional) || w.status.Provisional && w.snapshot == nil && !w.openFailed
	// Unit ids change with the final units, so nothing that names one may be under way.
	if wanted && !w.opening && len(w.queue) == 0 && w.prompt == nil && w.app.failure == nil {
		w.open()
	}
	if !ready && !w.polling {
		w.polling = true
		w.app.after(pollInterval, w.poll)
	}
	if s, crew := w.session, w.crew; s != nil && s.ReadOnly() != nil && !w.refreshing {
		w.refreshing = true
		w.app.after(refreshInterval, func() { w.refresh(s, crew) })
	}
}

func (w *workbench) poll() {
	dir := w.dir
	background(w.jobCrew, func(context.Context) (session.Status, error) { return session.Inspect(dir) }, func(status session.Status, err error) {
		w.polling = false
		if err != nil {
			w.report(err)
			return
		}
		if w.starting = max(w.starting-1, 0); status.State != w.status.State || status.Failure != w.status.Failure {
			w.starting = 0
		}
		w.status = status
		w.notify(status.Notices)
	})
}

func (w *workbench) refresh(s *session.Session, crew *crew) {
	chore(crew, func(context.Context) error {
		_, err := s.Refresh()
		return err
	}, func(err error) {
		w.refreshing = false
		w.report(err)
		w.show(s.Snapshot())
	})
}

// open opens the session, after closing the one that was open.
func (w *workbench) open() {
	old, oldCrew, dir, device := w.session, w.crew, w.dir, w.app.device
	oldCrew.dismiss()
	w.crew, w.opening, w.session, w.recording = w.app.newCrew(), true, nil, w.ownRecording
	w.seeking, w.saving, w.refreshing, w.exporting = false, false, false, false // their results went with the old crew
	background(w.crew, func(context.Context) (*session.Session, error) {
		oldCrew.disband()
		if old != nil {
			if err := old.Close(); err != nil {
				return nil, err
			}
		}
		s, err := session.Open(dir)
		if err == nil {
			s.UseDevice(device.get)
		}
		return s, err
	}, func(s *session.Session, err error) {
		w.opening = false
		if err == nil {
			w.adopt(s)
		} else if w.snapshot = nil; w.status.State == session.Ready {
			w.app.fail(err)
		} else {
			w.openFailed = true
		}
	})
}

func (w *workbench) adopt(s *session.Session) {
	before := w.current()
	first, wasProvisional := w.snapshot == nil, w.snapshot != nil && w.snapshot.Provisional
	w.session, w.snapshot, w.rank, w.marked, w.traceUnit = s, s.Snapshot(), map[int32]float64{}, nil, noUnit
	switch {
	case first && len(w.snapshot.Units()) == 0: // the traces are all there is to see
		w.say("No units were found.")
	case first && w.touched:
		w.say("There are units now: r shows them.")
	case first:
		w.turnTo(reviewPage)
		w.restore(s.Selection())
	case wasProvisional:
		w.succeed(before)
	}
	w.proposals, w.merges.value, w.splits.value = nil, nil, nil
	w.relist()
	if w.touched && w.page == tracesPage {
		w.traceUnit = w.unit // the traces stay where the user has them
	}
	for _, notice := range s.Notices() {
		if !slices.Contains(w.status.Notices, notice) && !slices.Contains(w.notices, notice) {
			w.news, w.notices = notice, slices.Insert(w.notices, 0, notice)
		}
	}
	w.notify(s.Notices())
	background(w.crew, func(context.Context) (recording.Recording, error) { return s.Recording() }, func(rec recording.Recording, err error) {
		w.recording, w.recordingErr = rec, err
	})
	if w.snapshot.Provisional {
		return
	}
	// Both only once the first charts have had the processor.
	crew := w.crew
	w.app.after(time.Second, func() {
		chore(crew, s.Verify, w.report)
		if device := w.app.device; s.ReadOnly() == nil {
			background(crew, func(context.Context) (any, error) { return device.get() }, func(any, error) {})
		}
	})
}

// succeed moves from a provisional unit to the final one that is most like it.
func (w *workbench) succeed(provisional *session.Unit) {
	w.say(fmt.Sprintf("The %s is done: %s.", w.job(), session.Count(len(w.snapshot.Units()), "unit")))
	switch {
	case !w.touched:
		w.unit = noUnit
	case !w.imported(): // an import keeps its ids
		if len(w.held) > 0 {
			w.warn(w.message.text + " Keys pressed as the units changed were ignored.")
		}
		w.unit, w.pairing, w.held, w.justReplaced = likest(w.snapshot, provisional), pairing{}, nil, true
		w.app.after(reactionTime, func() { w.justReplaced = false })
	}
}

func (w *workbench) needsRunningJob() string {
	if !w.sorting() {
		return "No sort is running."
	}
	return ""
}

func (w *workbench) needsSomethingToResume() string {
	if w.status.State == session.Ready && w.needsWriting() == "" || w.sorting() {
		return "Nothing is stopped or read-only."
	}
	return ""
}

// resume starts a stopped job again, or tries again for the right to edit.
func (w *workbench) resume() {
	if w.status.State == session.Ready {
		w.open()
		return
	}
	dir, start := w.dir, w.app.cfg.StartSort
	w.starting = startPolls
	chore(w.jobCrew, func(context.Context) error { return start(dir) }, w.report)
}

func (w *workbench) stopJob() {
	dir := w.dir
	chore(w.jobCrew, func(context.Context) error { return stopOnceStarted(dir) }, w.report)
}

// stopOnceStarted stops a job, giving a process that was only just started the time to take it up.
func stopOnceStarted(dir string) error {
	const patience, pause = 800 * time.Millisecond, 20 * time.Millisecond
	for range patience / pause {
		if status, err := session.Inspect(dir); err != nil || status.State != session.Pending {
			break
		}
		time.Sleep(pause)
	}
	return session.Stop(dir)
}

func (w *workbench) voltUnit() string {
	return panes.VoltUnit(w.snapshot.Sorting.Set.Space.HasGain)
}

// close ends all work, stops the job if asked, and says how to come back to one that is unfinished.
func (w *workbench) close(stop bool) (farewell string, err error) {
	w.jobCrew.dismiss()
	if status, inspectErr := session.Inspect(w.dir); inspectErr == nil && status.State != session.Ready {
		watching := w.session != nil && w.session.ReadOnly() != nil // the job is someone else's
		if running := status.State == session.Running || w.starting > 0; running && (!stop || watching) {
			farewell = fmt.Sprintf("The %s goes on in the background. To come back: ", w.job())
		} else {
			farewell = fmt.Sprintf("The %s is stopped. To resume it: ", w.job())
			if running {
				err = stopOnceStarted(w.dir)
			}
		}
		farewell += "winnow " + shellWord(chart.Printable(w.dir))
	} else if w.edited {
		farewell = "Every edit is saved. To export: winnow export " + shellWord(chart.Printable(w.dir)) + " --phy DIR"
	}
	w.crew.disband()
	w.jobCrew.disband()
	if w.ownRecording != nil {
		err = errors.Join(err, w.ownRecording.Close())
	}
	if w.session != nil {
		if w.savable() {
			err = errors.Join(err, w.session.SaveSelection(w.selectionToSave()))
		}
		err = errors.Join(err, w.session.Close())
	}
	return farewell, err
}
