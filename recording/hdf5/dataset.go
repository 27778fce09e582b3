package hdf5

import (
	"fmt"
	"strings"
)

// Filter is the registered number of a step in a dataset's pipeline.
type Filter int

// The filters that NWB writers commonly use.
const (
	Deflate    Filter = 1
	Shuffle    Filter = 2
	Fletcher32 Filter = 3
	LZF        Filter = 32000
	Blosc      Filter = 32001
	Zstd       Filter = 32015
)

// Dataset is a large numeric array, open for reading.
type Dataset struct {
	Shape []int64
	Type  string // numpy's code, such as "i2"
	// Raw says that the stored bytes are little-endian values of Type that lie in this file.
	Raw     bool
	Offset  int64    // of contiguous data in the file, else negative
	Chunk   []int64  // shape of a chunk, or nil
	Filters []Filter // in the order applied when writing

	file *File
	name string
	id   int64
}

// Dataset opens a numeric dataset.
func (f *File) Dataset(name string) (*Dataset, error) {
	d := &Dataset{file: f, name: name}
	err := f.with(name, func(h *Library) {
		d.id = h.Own("H5Dopen2", f.id, name, defaults)
		space, stored, layout := h.Own("H5Dget_space", d.id), h.Own("H5Dget_type", d.id), h.Own("H5Dget_create_plist", d.id)
		d.Shape = make([]int64, max(0, h.Do("H5Sget_simple_extent_ndims", space)))
		h.Do("H5Sget_simple_extent_dims", space, d.Shape, 0)
		kind := "f"
		switch class := h.Do("H5Tget_class", stored); {
		case class == integerClass && h.Do("H5Tget_sign", stored) == unsigned:
			kind = "u"
		case class == integerClass:
			kind = "i"
		case class != floatClass:
			h.Fail("it does not hold numbers")
		}
		d.Type = fmt.Sprint(kind, h.Long("H5Tget_size", stored))
		d.Raw = h.Do("H5Tget_order", stored) == littleEndian
		d.Offset = h.Try("H5Dget_offset", d.id)
		if owner := make([]byte, len(f.path)+2); h.Long("H5Fget_name", d.id, owner, len(owner)) >= 0 && cString(owner) != f.path {
			d.Offset = -1 // behind an external link
		}
		if h.Do("H5Pget_layout", layout) == chunkedLayout {
			d.Chunk = make([]int64, len(d.Shape))
			h.Do("H5Pget_chunk", layout, len(d.Chunk), d.Chunk)
			for i := range h.Do("H5Pget_nfilters", layout) {
				d.Filters = append(d.Filters, Filter(h.Do("H5Pget_filter2", layout, i, new(uint32), new(uint64), 0, 0, 0, 0)))
			}
		}
		h.Do("H5Iinc_ref", d.id)
	})
	return d, err
}

// Close releases the dataset.
func (d *Dataset) Close() error { return With(func(h *Library) { h.Do("H5Dclose", d.id) }) }

// ReadRows has the library read whole rows into dst, a slice, as the type with numpy's code as.
func (d *Dataset) ReadRows(dst any, as string, first, rows int64) error {
	bits := 8 * int(as[1]-'0')
	family := map[byte]string{'i': "STD", 'u': "STD", 'f': "IEEE"}[as[0]]
	return d.file.with(d.name, func(h *Library) {
		start, count := make([]int64, len(d.Shape)), append([]int64{rows}, d.Shape[1:]...)
		start[0] = first
		space := h.Own("H5Dget_space", d.id)
		h.Do("H5Sselect_hyperslab", space, selectSet, start, 0, count, 0)
		memoryType := h.Global(fmt.Sprintf("H5T_%s_%s%dLE_g", family, strings.ToUpper(as[:1]), bits))
		h.Do("H5Dread", d.id, memoryType, h.Own("H5Screate_simple", len(count), count, 0), space, defaults, dst)
	})
}

// ReadChunk gives the stored bytes, in buffer, of the chunk that starts at a position, and a
// bit for each filter that was skipped on it. A chunk that was never written has no bytes.
func (d *Dataset) ReadChunk(buffer []byte, position []int64) (data []byte, skipped uint32, err error) {
	err = d.file.with(d.name, func(h *Library) {
		var size int64
		// Versions differ on whether asking for an unwritten chunk is an error.
		if int32(h.Try("H5Dget_chunk_storage_size", d.id, position, &size)) < 0 || size == 0 {
			return
		}
		if size < 0 || size > int64(len(buffer)) {
			h.Fail("a chunk claims %d bytes", size)
			return
		}
		data = buffer[:size]
		if h.Has("H5Dread_chunk2") {
			h.Do("H5Dread_chunk2", d.id, defaults, position, &skipped, data, &size)
		} else {
			h.Do("H5Dread_chunk", d.id, defaults, position, &skipped, data)
		}
	})
	return data, skipped, err
}

// Available says whether the library itself can undo a filter.
func Available(filter Filter) (available bool) {
	return With(func(h *Library) { available = h.Do("H5Zfilter_avail", filter) > 0 }) == nil && available
}
