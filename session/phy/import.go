package phy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"winnow/compute"
	"winnow/session"
	"winnow/sorting"
	"winnow/sorting/spikes"
)

const (
	stageImport sorting.Stage = "import"

	partSpikes = 1 << 16
	// A quick table comes from so many stretches of so many spikes.
	previewStretches, previewSpikes = 8, 1 << 14
)

// Import fills the pending session in dir from the folder that its plan names. It changes nothing in that folder.
func Import(ctx context.Context, dir string, job session.Job) error {
	return session.Build(ctx, dir, job, func(d *session.Draft) error {
		f, err := openFolder(d.Plan().Imported)
		if err != nil {
			return err
		}
		defer f.close()
		return (&importer{folder: f, draft: d, options: d.Options(), source: d.Plan().Recording}).run(ctx, job.Preview)
	})
}

type importer struct {
	*folder
	draft   *session.Draft
	options sorting.Options
	source  session.Source
	trains  *trains
}

func (im *importer) notice(format string, args ...any) {
	im.options.Notice(fmt.Sprintf(format, args...))
}

func (im *importer) run(ctx context.Context, preview bool) (err error) {
	started := time.Now()
	hasRaw, rate := len(im.source.Paths) > 0, im.source.Options.Rate
	if hasRaw {
		rate = im.source.Info.SampleRate
	} else if rate, err = im.rate(rate); err != nil {
		return err
	}
	if im.trains, err = im.readTrains(rate); err != nil {
		return err
	}
	units, err := im.readUnits(im.trains.counts)
	if err != nil {
		return err
	}
	im.draft.Give(units)
	if im.trains.early > 0 {
		im.notice("Spikes just before the start of the recording were moved to it: %d.", im.trains.early)
	}

	var own *contents
	if preview || !hasRaw {
		if own, err = im.readContents(im.trains, rate, im.source.Options.UVPerBit); err != nil {
			return err
		}
	}
	if preview && len(units) > 0 && (hasRaw || len(im.trains.times) > 4*previewStretches*previewSpikes) {
		if err := im.preview(own); err != nil {
			return err
		}
	}
	if hasRaw {
		return im.fromRecording(ctx)
	}
	err = im.fromContents(ctx, own)
	im.options.Timing(sorting.Timing{Stage: stageImport, Elapsed: time.Since(started)})
	return err
}

func (im *importer) preview(own *contents) error {
	reader := own.newReader(nil)
	sample := &spikes.Set{Space: reader.space}
	for _, s := range im.trains.sample(previewStretches, previewSpikes) {
		part, err := reader.read(s)
		if err != nil {
			return err
		}
		sample.Append(part)
	}
	return im.draft.Preview(sample)
}

func (im *importer) fromContents(ctx context.Context, own *contents) error {
	features, err := own.fitFeatures()
	if err != nil {
		own.problems = append(own.problems, err)
	}
	for _, problem := range own.problems {
		im.notice("Left out: %v.", problem)
	}
	im.notice("%s", im.unavailable(own, features))

	reader, total := own.newReader(features), len(im.trains.times)
	for first := 0; ; {
		s := im.trains.whole(first, first+partSpikes)
		part, err := reader.read(s)
		if err == nil {
			err = im.draft.Append(part)
		}
		if err == nil {
			err = ctx.Err()
		}
		if first = s.end; err != nil || first == total {
			return err
		}
		done := float64(first) / float64(total)
		im.options.Progress(sorting.Progress{Stage: stageImport, Fraction: done, Overall: done})
	}
}

// unavailable says what a session of the folder alone lacks, and why.
func (im *importer) unavailable(own *contents, features *features) string {
	_, why := im.findRecording(im.source.Options)
	text := fmt.Sprintf("The recording %v, so there are no traces and spikes cannot be recovered.", cmp.Or(why, errors.New("was not there at first")))
	switch {
	case own.templates == nil:
		text += " Without templates in the folder there are no waveforms, shape or isolation metrics, or EM steps; labels, merges and cuts work."
	case features == nil:
		text += " Waveforms are the sorter's templates. Without pc_features there are no isolation metrics or EM steps; labels, merges and cuts work."
	default:
		text += " Waveforms are rebuilt from the sorter's templates and features."
	}
	if !own.space.HasGain && own.amplitudes != nil {
		text += " Amplitudes are in the sorter's units, not µV."
	}
	return text
}

func (im *importer) fromRecording(ctx context.Context) error {
	rec, err := im.draft.Recording()
	if err != nil {
		return err
	}
	times, late, end := im.trains.times, 0, rec.Info().Samples
	for i := len(times) - 1; i >= 0 && times[i] >= end; i-- {
		if pastEnd(times[i], rec.Info()) {
			return fmt.Errorf("the sorting has spikes well past the end of %s: check --recording", filepath.Base(im.source.Paths[0]))
		}
		times[i], late = end-1, late+1
	}
	if late > 0 {
		im.notice("Spikes just past the end of the recording were moved to it: %d.", late)
	}
	if !rec.Info().HasGain {
		im.notice("Amplitudes are in the file's counts; --uv-per-bit gives µV.")
	}

	var done int64 // samples; if the device is lost, the next one starts again from the first
	add := func(part *spikes.Set) error {
		first, last := part.Spans[0].First, part.Spans[len(part.Spans)-1].End
		if last <= done {
			return nil
		}
		if first < done {
			part, first = part.Select(func(spike *spikes.Spike) bool { return spike.Time >= done }), done
		}
		rest := *part
		if rest.Spans, done = []spikes.Span{{First: first, End: last}}, last; im.exported != nil {
			rest.Spans = im.trains.sorted(first, last) // an export knows how much of the recording was sorted
		}
		return im.draft.Append(&rest)
	}
	return im.draft.OnDevice(func(device compute.Device) error {
		model, err := sorting.Describe(ctx, device, rec, times, im.trains.clusters, im.options, add)
		if err == nil {
			im.draft.Keep(model)
		}
		return err
	})
}
