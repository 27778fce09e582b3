package recording

import (
	"errors"
	"fmt"
	"slices"

	"winnow/recording/hdf5"
	"winnow/recording/internal/codec"
)

// opener chooses the fastest way to a dataset's frames. libhdf5 works on one core, so it is left
// only with what cannot be read straight from the file or decoded here.
func (f *nwbFile) opener(whole *segment, name string, data *hdf5.Dataset) (func() (frameReader, error), error) {
	if data.Raw && data.Offset >= 0 {
		return flatOpener(f.path, data.Offset, whole.Columns*whole.stored.bytes), nil
	}
	decoders := map[hdf5.Filter]codec.Decoder{
		hdf5.Deflate: codec.Zlib, hdf5.Shuffle: codec.Shuffled(whole.stored.bytes), hdf5.LZF: codec.LZF, hdf5.Blosc: codec.Blosc, hdf5.Zstd: codec.Zstd,
	}
	ours := data.Raw && data.Chunk != nil
	for i, filter := range data.Filters {
		// Every step but the last must keep a chunk's size.
		isLast := !slices.ContainsFunc(data.Filters[i+1:], func(later hdf5.Filter) bool { return later != hdf5.Fletcher32 })
		if filter == hdf5.Shuffle || decoders[filter] != nil && isLast || filter == hdf5.Fletcher32 && i == len(data.Filters)-1 {
			continue
		}
		if ours = false; !hdf5.Available(filter) {
			return nil, fmt.Errorf("%s of %s uses HDF5 filter %d, which is not installed: set HDF5_PLUGIN_PATH, or write it again with gzip", name, f.path, filter)
		}
	}
	var layout chunking
	if ours {
		var err error
		if layout, err = whole.evenChunks(f.path, data.Chunk[0], append(slices.Clone(data.Chunk), 1)[1]); err != nil {
			if len(data.Filters) > 0 {
				return nil, err
			}
			ours = false
		}
	}
	return func() (frameReader, error) {
		file, err := hdf5.Open(f.path)
		if err != nil {
			return nil, err
		}
		data, err := file.Dataset(name)
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		rows := &hdf5Reader{file: file, data: data, whole: whole, decoders: decoders}
		if ours {
			return &chunkReader{chunking: layout, decode: rows.decode, close: rows.Close}, nil
		}
		return rows, nil
	}, nil
}

// hdf5Reader has libhdf5 read frames, or fetch chunks as they are stored.
type hdf5Reader struct {
	file     *hdf5.File
	data     *hdf5.Dataset
	whole    *segment
	decoders map[hdf5.Filter]codec.Decoder
}

func (r *hdf5Reader) ReadFrames(dst []byte, first int64) error {
	return r.data.ReadRows(dst, r.whole.stored.code, first, int64(len(dst)/(r.whole.Columns*r.whole.stored.bytes)))
}

func (r *hdf5Reader) decode(dst []byte, stripe, chunk int) error {
	position := []int64{int64(stripe), int64(chunk)}
	for axis, size := range r.data.Chunk {
		position[axis] *= size
	}
	buffer, release := borrow(int(packedLimit(len(dst))))
	defer release()
	packed, skipped, err := r.data.ReadChunk(buffer, position)
	if err != nil || packed == nil {
		clear(dst)
		return err
	}
	var steps []codec.Decoder
	for i, filter := range slices.Backward(r.data.Filters) {
		switch {
		case skipped>>i&1 == 1:
		case filter == hdf5.Fletcher32:
			packed, err = codec.Fletcher32(packed)
		default:
			steps = append(steps, r.decoders[filter])
		}
	}
	if err == nil {
		err = runDecoders(dst, packed, steps)
	}
	if err != nil {
		return fmt.Errorf("%s is corrupt in the chunk at sample %d: %w", r.whole.Files[0], position[0], err)
	}
	return nil
}

func (r *hdf5Reader) Close() error { return errors.Join(r.data.Close(), r.file.Close()) }
