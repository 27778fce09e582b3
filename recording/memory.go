package recording

// FromInt16 serves interleaved frames from memory, without copying them. It fills in Samples and
// Type and, where they are left zero, Segments, and Columns or Channels.
func FromInt16(info Info, frames []int16) Recording {
	info.Type = Int16
	return fromMemory(info, bytesOf(frames))
}

// FromFloat32 is FromInt16 for floating-point frames.
func FromFloat32(info Info, frames []float32) Recording {
	info.Type = Float32
	return fromMemory(info, bytesOf(frames))
}

func fromMemory(info Info, data []byte) Recording {
	if info.Columns == 0 {
		info.Columns = len(info.Channels)
	}
	if info.Channels == nil {
		info.Channels = electrodes(info.Columns, 1)
		placeInFileOrder(info.Channels)
	}
	if info.Segments == nil {
		info.Segments = []int64{0}
	}
	info.Samples = int64(len(data) / info.FrameBytes())
	rec := &reader{info: info}
	for _, start := range info.Segments {
		rec.segments = append(rec.segments, memoryReader{data[start*int64(info.FrameBytes()):], info.FrameBytes()})
	}
	return rec
}

type memoryReader struct {
	data       []byte
	frameBytes int
}

func (r memoryReader) ReadFrames(dst []byte, first int64) error {
	copy(dst, r.data[first*int64(r.frameBytes):])
	return nil
}

func (memoryReader) Close() error { return nil }
