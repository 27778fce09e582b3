package session

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"winnow/session/store"
	"winnow/sorting"
)

// The stages that a job adds before and after the sorter's.
const (
	StagePreview sorting.Stage = "preview"
	StageMeasure sorting.Stage = "measure"
)

const (
	measureShare = 0.04 // of a job's time
	postInterval = 100 * time.Millisecond
)

// Progress is how far a job has come.
type Progress struct {
	sorting.Progress
	Elapsed time.Duration // of this run
	Left    time.Duration // 0 while unknown
}

// account is what a job has to tell.
type account struct {
	Program string           `json:"program"`
	Device  string           `json:"device"`
	Notices []string         `json:"notices"`
	Timings []sorting.Timing `json:"timings"`
}

// bulletin is progress.json.
type bulletin struct {
	account
	Progress   Progress `json:"progress"`
	Failure    string   `json:"failure"`
	DeviceNote string   `json:"device_note"` // concerns this machine, so it is not kept with the result
}

// reporter passes a job's news to its callbacks, and to other processes through the session folder.
type reporter struct {
	dir     string
	job     Job
	started time.Time

	mutex  sync.Mutex
	latest bulletin
	// Time left is extrapolated from the pace since the sorter's first report on this device.
	paceSince time.Time
	paceFrom  float64
}

func newReporter(dir string, job Job) *reporter {
	var interrupted bulletin
	_ = store.Load(filepath.Join(dir, progressFile), &interrupted) // absent in a first run
	r := &reporter{dir: dir, job: job, started: time.Now()}
	r.latest.Program, r.latest.Notices = job.Program, interrupted.Notices
	r.latest.Progress.Stage = sorting.StageSurvey
	return r
}

func (r *reporter) progress(p sorting.Progress) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	now := time.Now()
	if r.paceSince.IsZero() || p.Overall < r.paceFrom || p.Stage == StagePreview {
		r.paceSince, r.paceFrom = now, p.Overall
	}
	r.latest.Progress = Progress{Progress: p, Elapsed: now.Sub(r.started)}
	const enough = 0.02 // of the job, to judge its pace by
	if done := p.Overall - r.paceFrom; done >= enough {
		r.latest.Progress.Left = time.Duration(float64(now.Sub(r.paceSince)) * max(1-p.Overall, 0) / done)
	}
	if r.job.Progress != nil {
		r.job.Progress(r.latest.Progress)
	}
}

func (r *reporter) notice(text string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	text = Printable(text)
	if !slices.Contains(r.latest.Notices, text) {
		r.latest.Notices = append(r.latest.Notices, text)
	}
	if r.job.Notice != nil {
		r.job.Notice(text)
	}
}

func (r *reporter) timing(t sorting.Timing) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.latest.Timings = append(r.latest.Timings, t)
	if r.job.Timing != nil {
		r.job.Timing(t)
	}
}

// details gives a function that names the time since its last call, or since now.
func (r *reporter) details() (lap func(sorting.Stage)) {
	since := time.Now()
	return func(name sorting.Stage) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if r.job.Detail != nil {
			r.job.Detail(sorting.Timing{Stage: name, Elapsed: time.Since(since)})
		}
		since = time.Now()
	}
}

func (r *reporter) device(name, note string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.latest.Device, r.latest.DeviceNote, r.paceSince = name, note, time.Time{}
	if note != "" && r.job.Notice != nil {
		r.job.Notice(Printable(note))
	}
}

func (r *reporter) bulletin() bulletin {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	latest := r.latest
	latest.Progress.Elapsed = time.Since(r.started)
	return latest
}

// post publishes the news. A job does not fail for want of an audience.
func (r *reporter) post(failure string) {
	latest := r.bulletin()
	latest.Failure = failure
	_ = store.Post(filepath.Join(r.dir, progressFile), latest)
}

// Stop asks a session's running job, on whatever host, to checkpoint and stop. It does not wait.
func Stop(dir string) error {
	status, err := Inspect(dir)
	if err != nil || status.State != Running {
		return err
	}
	path := filepath.Join(dir, stopFile)
	return store.WriteError(path, os.WriteFile(path, nil, 0o666))
}
