package simulate

import (
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sync/errgroup"
)

// InMemory renders the whole recording once, so that reads become copies, and returns r.
func (r *Recording) InMemory() *Recording {
	frames := make([]byte, r.info.Samples*int64(r.info.FrameBytes()))
	_ = r.renderAll(func(part []byte, offset int64) error { // nothing in it can fail
		copy(frames[offset:], part)
		return nil
	})
	r.frames = frames
	return r
}

// WriteFiles saves the frames as flat int16 at UVPerBit, and the probe as probeinterface JSON.
func (r *Recording) WriteFiles(dataPath, probePath string) error {
	probe, err := json.Marshal(r.probeFile())
	if err != nil {
		return err
	}
	if err := os.WriteFile(probePath, probe, 0o666); err != nil {
		return err
	}
	file, err := os.Create(dataPath)
	if err != nil {
		return err
	}
	err = r.renderAll(func(part []byte, offset int64) error {
		_, err := file.WriteAt(part, offset)
		return err
	})
	return errors.Join(err, file.Close())
}

// renderAll hands every block to store, from all cores at once.
func (r *Recording) renderAll(store func(part []byte, offset int64) error) error {
	var group errgroup.Group
	workers, size := int64(runtime.GOMAXPROCS(0)), int64(r.info.FrameBytes())
	for worker := range workers {
		group.Go(func() error {
			block := make([]byte, blockFrames*size)
			for first := worker * blockFrames; first < r.info.Samples; first += workers * blockFrames {
				part := block[:min(blockFrames, r.info.Samples-first)*size]
				if err := r.ReadFrames(part, first); err != nil {
					return err
				}
				if err := store(part, first*size); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (r *Recording) probeFile() map[string]any {
	var positions, axes, shapes, sizes, columns, ids, shanks []any
	for i, channel := range r.info.Channels {
		positions = append(positions, [2]float64{channel.X, channel.Y})
		axes = append(axes, [2][2]float64{{1, 0}, {0, 1}})
		shapes = append(shapes, "circle")
		sizes = append(sizes, map[string]float64{"radius": 2.5})
		columns = append(columns, channel.Column)
		ids = append(ids, strconv.Itoa(i))
		shanks = append(shanks, strconv.Itoa(channel.Shank))
	}
	return map[string]any{
		"specification": "probeinterface",
		"version":       "0.2.21",
		"probes": []any{map[string]any{
			"ndim": 2, "si_units": "um",
			"annotations":         map[string]string{"model_name": "simulated", "manufacturer": "Winnow"},
			"contact_annotations": map[string]any{},
			"contact_positions":   positions, "contact_plane_axes": axes,
			"contact_shapes": shapes, "contact_shape_params": sizes,
			"device_channel_indices": columns, "contact_ids": ids, "shank_ids": shanks,
		}},
	}
}
