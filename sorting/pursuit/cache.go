package pursuit

import (
	"winnow/compute"
	"winnow/sorting/numeric"
	"winnow/sorting/preprocess"
	"winnow/sorting/spikes"
)

// kept is a batch whose raw frames stay in a GPU's memory once they are read.
type kept struct {
	arena  *compute.Arena // nil until then
	frames preprocess.Frames
}

// Keep names the batches that several passes will read. A GPU holds on to as many as fit a quarter
// of its memory, since reading the file costs more than any kernel.
func (r *Runner) Keep(batches []spikes.Span) {
	if info := r.device.Info(); info.GPU {
		r.forget()
		r.kept = map[spikes.Span]*kept{}
		room := info.MemoryBytes / 4 / int64(r.workers[0].conditioner.FrameBytes(r.batch+2*r.margin))
		for _, batch := range numeric.Spread(batches, int(room)) {
			r.kept[batch] = &kept{}
		}
	}
}

// forget frees the kept frames and keeps no more. No pass may be running.
func (r *Runner) forget() {
	for _, k := range r.kept {
		if k.arena != nil {
			k.arena.Free()
		}
	}
	r.kept = nil
}

// condition queues the batch's conditioning, and gives the spans that were blanked.
func (w *Worker) condition(segment spikes.Span) ([]spikes.Span, error) {
	k := w.runner.kept[w.Batch]
	if k != nil && k.frames.Buffer.Len() > 0 {
		w.conditioner.Condition(k.frames)
		return k.frames.Blanked, nil
	}
	var room compute.Buffer[byte] // stays empty if memory is short
	if k != nil && k.arena == nil {
		k.arena = compute.NewArena(w.runner.device)
		room = compute.Local[byte](k.arena, w.conditioner.FrameBytes(w.samples))
		if k.arena.Err() != nil {
			w.runner.crowded.Store(true)
		}
	}
	frames, err := w.conditioner.Load(w.Origin, w.samples, segment, room)
	if err == nil && room.Len() > 0 {
		k.frames = frames
	}
	return frames.Blanked, err
}
