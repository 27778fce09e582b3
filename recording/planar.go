package recording

import (
	"errors"
	"os"
)

// plane is where the samples of one column lie, one after another. Without a path it is all zeros.
type plane struct {
	path   string
	offset int64
}

// planarReader reads frames from columns that are stored apart.
type planarReader struct {
	planes []plane
	files  map[string]*os.File
	width  int
}

func openPlanar(planes []plane, width int) (frameReader, error) {
	r := &planarReader{planes, map[string]*os.File{}, width}
	for _, p := range planes {
		if p.path == "" || r.files[p.path] != nil {
			continue
		}
		file, err := os.Open(p.path)
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		r.files[p.path] = file
	}
	return r, nil
}

func (r *planarReader) ReadFrames(dst []byte, first int64) error {
	// Reads are long enough to outweigh the call, and spaced so as not to share cache sets.
	const readBytes, stride = 16 << 10, 16<<10 + 64
	columns := len(r.planes)
	scratch, release := borrow(columns * stride)
	defer release()
	for at := first * int64(r.width); len(dst) > 0; at += readBytes {
		size := min(len(dst)/columns, readBytes)
		for i, p := range r.planes {
			if column := scratch[i*stride:][:size]; p.path == "" {
				clear(column)
			} else if err := readAt(r.files[p.path], column, p.offset+at); err != nil {
				return err
			}
		}
		interleave(dst[:size*columns], scratch, columns, r.width, stride)
		dst = dst[size*columns:]
	}
	return nil
}

func (r *planarReader) Close() (err error) {
	for _, file := range r.files {
		err = errors.Join(err, file.Close())
	}
	return err
}
