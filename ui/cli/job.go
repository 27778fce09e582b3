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
	preview    bool
	cpuProfile string

	progress *progress
	clock    *stopwatch
	closing  sync.WaitGroup // of the device
}

func (j *job) addFlags(command *cobra.Command) {
	f := command.Flags()
	f.BoolVarP(&j.quiet, "quiet", "q", false, "show notices and errors, but no progress")
	f.BoolVar(&j.timing, "timing", false, "show how long each stage and each kernel took")
	f.BoolVar(&j.preview, "preview", false, "publish provisional units first, for the screen")
	f.StringVar(&j.cpuProfile, "cpu-profile", "", "write a CPU profile to `FILE`")
	f.Lookup("preview").Hidden, f.Lookup("cpu-profile").Hidden = true, true
}

// run fills the session that prepare makes or finds. The device opens while prepare runs, and closes while the result is saved.
func (j *job) run(ctx context.Context, options compute.Options, prepare func(device *compute.Opening) (dir string, err error)) (err error) {
	options.Profile = j.timing
	device := compute.Start(options)
	j.clock, j.progress = newStopwatch(), newProgress()
	j.phyOptions.Notice = j.progress.notice
	go j.clock.during("device opening", func() { _, _ = device.Wait() })
	outliveConnection()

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
	if j.phyDir != "" {
		if err := phy.CheckTarget(j.phyDir, j.phyOptions); err != nil {
			return err
		}
	}
	dir, err := prepare(device)
	if err != nil {
		return err
	}
	j.clock.lap("open")

	// After a failure the device is left to the end of the process: closing it could outlast the deadline of a stop.
	if err := j.fill(ctx, dir, device); err != nil {
		return err
	}
	if j.phyDir != "" {
		err = viewing(dir, func(s *session.Session) error { return phy.Export(ctx, s, j.phyDir, j.phyOptions) })
		j.clock.lap("export")
	}
	j.closing.Wait()
	if err != nil {
		return fmt.Errorf("%s is sorted, but its export failed: %w", dir, err)
	}
	j.clock.lap("close")
	return j.summarize(dir)
}

func (j *job) fill(ctx context.Context, dir string, device *compute.Opening) error {
	status, err := session.Inspect(dir)
	if err != nil {
		return err
	}
	work := session.Sort
	if status.Plan.Imported != "" {
		work = phy.Import
	}
	hooks := session.Job{
		Device:  func() (compute.Device, error) { return device, nil },
		Release: func() { j.closing.Go(func() { j.close(device) }) },
		Timing:  func(t sorting.Timing) { j.clock.lap(t.Stage) },
		Preview: j.preview, Notice: j.progress.notice, Detail: j.clock.detail,
	}
	if !j.quiet {
		hooks.Progress = j.progress.update
	}
	err = work(ctx, dir, hooks)
	j.progress.finish()
	j.clock.lap("save")

	if _, held := errors.AsType[*session.HeldError](err); held {
		return fmt.Errorf("%w; `winnow %s` shows its progress", err, quote(dir))
	}
	if errors.Is(err, context.Canceled) {
		say(os.Stderr, "Stopped. `winnow sort %s` resumes.", quote(dir))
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
		say(os.Stderr, "%s: %s and %s from %s of recording, in %s on %s", dir, count(status.Units, "unit"), count(status.Spikes, "spike"),
			formatSeconds(status.Seconds), formatTime(time.Since(j.clock.started)), status.Device)
	}
	if j.timing {
		return j.clock.write(os.Stderr)
	}
	return nil
}
