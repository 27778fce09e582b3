package session

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"winnow/compute"
	"winnow/recording"
	"winnow/session/store"
	"winnow/sorting"
)

// Sort sorts a pending session's recording, going on from its checkpoint if it has one. It does
// nothing to a session that is ready.
func Sort(ctx context.Context, dir string, job Job) error {
	return Build(ctx, dir, job, func(d *Draft) error {
		if d.Plan().Imported != "" {
			return errors.New("the session is an import, which is not sorted")
		}
		rec, err := d.Recording()
		if err != nil {
			return err
		}
		model := d.loadCheckpoint(modelFile)
		if model == nil && job.Preview && !preview(dir).whole() {
			if err := d.sortSample(rec); err != nil {
				return err
			}
		}
		return d.OnDevice(func(device compute.Device) (err error) {
			sorter := sorting.New(device, rec, d.Options())
			defer sorter.Close()
			if model == nil {
				if model, err = d.learn(sorter); err != nil {
					return err
				}
			}
			return d.match(sorter, model)
		})
	})
}

func (d *Draft) sortSample(rec recording.Recording) error {
	started := time.Now()
	options := sorting.Options{Settings: d.Plan().Settings, Progress: func(p sorting.Progress) {
		d.report.progress(sorting.Progress{Stage: StagePreview, Fraction: p.Overall, Units: p.Units})
	}}
	options.Progress(sorting.Progress{})
	err := d.OnDevice(func(device compute.Device) error {
		sample, err := sorting.Preview(d.ctx, device, rec, options)
		if err != nil || len(sample.Spikes) == 0 {
			return err
		}
		return d.Preview(sample)
	})
	d.report.timing(sorting.Timing{Stage: StagePreview, Elapsed: time.Since(started)})
	return err
}

func (d *Draft) learn(sorter *sorting.Sorter) (*sorting.Model, error) {
	// What was matched belongs to a model that is lost.
	if err := os.Remove(d.folder.path(matchedFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := d.saving.Wait(); err != nil {
		return nil, err
	}
	model, err := sorter.Learn(d.ctx, d.loadCheckpoint(learningFile), func(partial *sorting.Model) error {
		data, err := partial.MarshalBinary()
		if err := cmp.Or(err, d.saving.Wait()); err != nil {
			return err
		}
		d.saving.Go(func() error { return store.SaveBlob(d.folder.path(learningFile), data) })
		return nil
	})
	if err != nil {
		return nil, err
	}
	d.Keep(model)
	return model, nil
}

// loadCheckpoint gives nil if there is none to use.
func (d *Draft) loadCheckpoint(name string) *sorting.Model {
	var model sorting.Model
	data, err := store.LoadBlob(d.folder.path(name))
	if err == nil {
		err = model.UnmarshalBinary(data)
	}
	if err != nil {
		d.passOver(err)
		return nil
	}
	return &model
}

// passOver tells of a checkpoint that is there but cannot be used.
func (d *Draft) passOver(err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		d.report.notice("A checkpoint cannot be used, so its work is done again (" + err.Error() + ").")
	}
}

// match goes on after what is stored, by an earlier run or on a device that was lost.
func (d *Draft) match(sorter *sorting.Sorter, model *sorting.Model) (err error) {
	if d.writer == nil {
		d.hasModel = true
		if d.writer, err = newWriter(d.folder, d.matched(), d.saveMatched); err != nil {
			return err
		}
		d.writer.space = model.Space
	}
	return sorter.Match(d.ctx, model, d.writer.end, d.Append)
}

func (d *Draft) saveMatched(written contents) error {
	if err := d.saving.Wait(); err != nil { // spikes are no use without their model
		return err
	}
	return store.Save(d.folder.path(matchedFile), written)
}

// matched gives what an earlier run stored, if that is whole.
func (d *Draft) matched() contents {
	var written contents
	arrays := newMapped(d.folder)
	defer arrays.unmap()
	err := store.Load(d.folder.path(matchedFile), &written)
	if err == nil {
		_, err = arrays.cover(written.Arrays)
	}
	if err == nil {
		err = verify(d.ctx, arrays.all)
	}
	if err != nil && d.ctx.Err() == nil {
		d.passOver(err)
		return contents{}
	}
	return written
}
