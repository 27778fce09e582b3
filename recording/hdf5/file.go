package hdf5

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"
	"unsafe"
)

// Values of libhdf5's enums, the same in every version.
const (
	defaults       = 0 // H5P_DEFAULT
	everything     = 0 // H5S_ALL
	readOnly       = 0
	byName         = 0
	increasing     = 0
	softLink       = 1
	groupObject    = 2
	integerClass   = 0
	floatClass     = 1
	stringClass    = 3
	littleEndian   = 0
	unsigned       = 0
	chunkedLayout  = 2
	selectSet      = 0
	maxSmallValues = 1 << 20 // in a group, or in an attribute or dataset that is read whole
)

// File is an HDF5 file open for reading. Its methods are safe for concurrent use.
type File struct {
	path string
	id   int64
}

// Open opens a file read-only.
func Open(name string) (*File, error) {
	file := &File{path: name}
	err := With(func(h *Library) {
		access := h.Own("H5Pcreate", h.Global("H5P_CLS_FILE_ACCESS_ID_g"))
		if h.Has("H5Pset_file_locking") {
			h.Do("H5Pset_file_locking", access, 0, 1) // locks often fail on network file systems
		}
		file.id = h.Long("H5Fopen", name, readOnly, access)
	})
	if errors.Is(err, ErrNoLibrary) {
		return nil, fmt.Errorf("%s needs HDF5, but %w", name, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as HDF5: it is cut short, corrupt, or still being written", name)
	}
	return file, nil
}

// Close closes the file, once its datasets are closed too.
func (f *File) Close() error { return With(func(h *Library) { h.Do("H5Fclose", f.id) }) }

func (f *File) with(object string, use func(h *Library)) error {
	if err := With(use); err != nil {
		return fmt.Errorf("%s is corrupt or unreadable at %s: %w", f.path, object, err)
	}
	return nil
}

// Has says whether there is an object at a path.
func (f *File) Has(object string) bool {
	return With(func(h *Library) { h.Own("H5Oopen", f.id, object, defaults) }) == nil
}

// Groups gives the paths of the groups in a group, by name. Soft and dangling links are left out.
func (f *File) Groups(parent string) (groups []string, err error) {
	err = f.with(parent, func(h *Library) {
		group := h.Own("H5Gopen2", f.id, parent, defaults)
		var info [8]int64 // H5G_info_t, whose second word counts the links
		if h.Do("H5Gget_info", group, &info); info[1] > maxSmallValues {
			h.Fail("it has %d members", info[1])
		}
		linkInfo := "H5Lget_info2"
		if !h.Has(linkInfo) {
			linkInfo = "H5Lget_info"
		}
		for i := int64(0); i < info[1] && !h.Failed(); i++ {
			name := make([]byte, 1024)
			h.Long("H5Lget_name_by_idx", group, ".", byName, increasing, i, name, len(name), defaults)
			var link [16]int32 // H5L_info_t, which starts with the kind of link
			if h.Do(linkInfo, group, name, &link, defaults); link[0] == softLink {
				continue
			}
			if object := h.Try("H5Oopen", group, name, defaults); object >= 0 {
				if h.Do("H5Iget_type", object) == groupObject {
					groups = append(groups, path.Join(parent, cString(name)))
				}
				h.Do("H5Oclose", object)
			}
		}
	})
	return groups, err
}

func cString(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}

// small is an attribute or dataset that is read whole.
type small struct {
	count, fileType int64
	read            func(memoryType int64, dst any)
}

// openSmall opens the dataset at object or, if attribute is not empty, that attribute of it.
// What is absent has no values.
func (f *File) openSmall(h *Library, object, attribute string) small {
	id := h.Try("H5Oopen", f.id, object, defaults)
	if id < 0 {
		return small{}
	}
	h.cleanup = append(h.cleanup, func() { h.Do("H5Oclose", id) })
	kind, value := "H5D", id
	read := func(memoryType int64, dst any) {
		h.Do("H5Dread", id, memoryType, everything, everything, defaults, dst)
	}
	if attribute != "" {
		if h.Do("H5Aexists", id, attribute) <= 0 {
			return small{}
		}
		kind, value = "H5A", h.Own("H5Aopen", id, attribute, defaults)
		read = func(memoryType int64, dst any) { h.Do("H5Aread", value, memoryType, dst) }
	}
	count := h.Long("H5Sget_simple_extent_npoints", h.Own(kind+"get_space", value))
	if count > maxSmallValues {
		h.Fail("it has %d values; the limit is %d", count, maxSmallValues)
	}
	if h.Failed() {
		return small{}
	}
	return small{count, h.Own(kind+"get_type", value), read}
}

// Floats reads a small numeric dataset or, if attribute is not empty, that attribute of an object.
// What is absent or is not numeric has no values.
func (f *File) Floats(object, attribute string) (values []float64, err error) {
	err = f.with(path.Join(object, attribute), func(h *Library) {
		if s := f.openSmall(h, object, attribute); s.count > 0 && h.Do("H5Tget_class", s.fileType) <= floatClass {
			values = make([]float64, s.count)
			s.read(h.Global("H5T_NATIVE_DOUBLE_g"), values)
		}
	})
	return values, err
}

// Strings is Floats for text.
func (f *File) Strings(object, attribute string) (values []string, err error) {
	err = f.with(path.Join(object, attribute), func(h *Library) {
		s := f.openSmall(h, object, attribute)
		if s.count == 0 || h.Do("H5Tget_class", s.fileType) != stringClass {
			return
		}
		if h.Do("H5Tis_variable_str", s.fileType) > 0 {
			pointers := make([]*byte, s.count)
			s.read(s.fileType, pointers)
			for _, pointer := range pointers {
				length := 0
				for pointer != nil && *(*byte)(unsafe.Add(unsafe.Pointer(pointer), length)) != 0 {
					length++
				}
				values = append(values, strings.Clone(unsafe.String(pointer, length)))
				h.Do("H5free_memory", pointer)
			}
			return
		}
		size := h.Long("H5Tget_size", s.fileType)
		if size <= 0 || size*s.count > 64*maxSmallValues {
			h.Fail("its strings have %d bytes each", size)
			return
		}
		data := make([]byte, size*s.count)
		s.read(s.fileType, data)
		for i := range s.count {
			values = append(values, cString(data[i*size:][:size]))
		}
	})
	return values, err
}
