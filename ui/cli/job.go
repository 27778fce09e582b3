package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"winnow/compute"
	"winnow/session"
	"winnow/session/phy"
	"winnow/sorting"
)

// job fills a session without a screen, by a sort or an import, and may then export it.
type job struct {
	phyDir     string
	phyOptions phy.ExportOptions
	quiet      bool
	timing     bool
	detach     bool
	preview    bool
	cpuProfile string

	progress *progress
	clock    *stopwatch
	closing  sync.WaitGroup // of the device
}

func (j *job) addFlags(command *cobra.Command) {
	f := command.Flags()
	f.BoolVarP(&j.quiet, "quiet", "q", false, "show notices and errors, but no progress")
	f.BoolVar(&j.detach, "detach", false, "go on in the background, and return at once")
	f.BoolVar(&j.timing, "timing", false, "show how long each stage and each kernel took")
	f.BoolVar(&j.preview, "preview", false, "publish provisional units first, for the screen")
	f.StringVar(&j.cpuProfile, "cpu-profile", "", "write a CPU profile to `FILE`")
	f.Lookup("preview").Hidden, f.Lookup("cpu-profile").Hidden = true, true
}

// run fills the session that prepare makes or finds. The device opens while prepare runs, and closes while the result is saved.
func (j *job) run(ctx context.Context, s *settings, prepare func() (dir string, err error)) (err error) {
	outliveConnection()
	if j.detach {
		return j.start(s, prepare)
	}
	options := s.device
	options.Profile = j.timing
	device := compute.Start(options)
	j.clock, j.progress = newStopwatch(), newProgress(os.Stderr)
	defer j.progress.close()
	j.phyOptions.Notice = j.progress.notice
	go j.clock.during("device opening", func() { _, _ = device.Wait() })

	if j.cpuProfile != "" {
		file, createErr := os.Create(j.cpuProfile)
		if createErr != nil {
			return createErr
		}
		defer func() {
			pprof.StopCPUProfile()
			err = errors.Join(err, file.Close())
		}()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
	}
	dir, err := j.open(prepare)
	if err != nil {
		return err
	}
	j.clock.lap("open")

	// After a failure the device is left to the end of the process: closing it could outlast the deadline of a stop.
	if err := j.fill(ctx, dir, device, s.program()); err != nil {
		return err
	}
	j.closing.Wait()
	j.clock.lap("close")
	j.progress.close()
	return j.summarize(dir)
}

// open refuses a place for the export before any work is done.
func (j *job) open(prepare func() (string, error)) (string, error) {
	if j.phyDir != "" {
		if err := phy.CheckTarget(j.phyDir, j.phyOptions); err != nil {
			return "", err
		}
	}
	dir, err := prepare()
	if err == nil {
		session.Remember(dir)
	}
	return dir, err
}

// start hands the job to a process in the background.
func (j *job) start(s *settings, prepare func() (string, error)) error {
	dir, err := j.open(prepare)
	if err != nil {
		return err
	}
	err = s.startSort(dir, "--phy="+j.phyDir, fmt.Sprint("--force=", j.phyOptions.Replace),
		fmt.Sprint("--no-features=", j.phyOptions.NoFeatures), fmt.Sprint("--timing=", j.timing))
	if err == nil {
		say(os.Stderr, "Started. `winnow info %s` shows its progress, and `winnow stop %[1]s` stops it.", quote(dir))
	}
	return err
}

func (j *job) fill(ctx context.Context, dir string, device *compute.Opening, program string) error {
	status, err := session.Inspect(dir)
	if err != nil {
		return err
	}
	if status.State == session.Ready && !j.quiet {
		j.progress.notice(dir + " is already sorted.")
	}
	work := session.Sort
	if status.Plan.Imported != "" {
		work = phy.Import
	}
	hooks := session.Job{
		Device:  func() (compute.Device, error) { return device, nil },
		Release: func() { j.closing.Go(func() { j.close(device) }) },
		Timing:  func(t sorting.Timing) { j.clock.lap(t.Stage) },
		Preview: j.preview, Program: program, Notice: j.progress.notice, Detail: j.clock.detail,
	}
	if !j.quiet {
		hooks.Progress = j.progress.update
	}
	if j.phyDir != "" {
		hooks.Then = func(result *session.Session) error {
			defer j.clock.lap("export")
			if err := phy.Export(ctx, result, j.phyDir, j.phyOptions); err != nil {
				return fmt.Errorf("%s is sorted, but its export failed: %w", dir, err)
			}
			return nil
		}
	}
	err = work(ctx, dir, hooks)
	j.clock.lap("save")

	if _, held := errors.AsType[*session.HeldError](err); held {
		return fmt.Errorf("%w; `winnow %s` shows its progress", err, quote(dir))
	}
	if errors.Is(err, context.Canceled) {
		j.progress.notice(fmt.Sprintf("Stopped. `winnow sort %s` resumes.", quote(dir)))
		return errStopped
	}
	return err
}

func (j *job) close(device compute.Device) {
	j.clock.kernels = compute.Timings(device)
	j.clock.during("device closing", func() {
		if err := device.Close(); err != nil {
			j.progress.notice("The device did not close: " + err.Error())
		}
	})
}

func (j *job) summarize(dir string) error {
	status, err := session.Inspect(dir)
	if err != nil {
		return err
	}
	if !j.quiet {
		took := formatTime(time.Since(j.clock.started))
		if status.Device != "" {
			took += " on " + status.Device
		}
		say(os.Stderr, "%s: %s and %s from %s of recording, in %s", dir, session.CountGrouped(status.Units, "unit"), session.CountGrouped(status.Spikes, "spike"),
			formatSeconds(status.Seconds), took)
	}
	if j.timing {
		return j.clock.write(os.Stderr)
	}
	return nil
}
