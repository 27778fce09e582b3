package export

import (
	"crypto/rand"
	"fmt"

	"winnow/recording/hdf5"
)

// object is a group or dataset of an HDF5 file that is being built in memory.
type object struct {
	h  *hdf5.Library
	id int64
}

// reference points to an object of the same file.
type reference int64

// buildHDF5 gives the bytes of the file that build fills.
func buildHDF5(build func(root object)) (image []byte, err error) {
	const truncate, growBytes = 2, 16 << 20
	err = hdf5.With(func(h *hdf5.Library) {
		access := h.Own("H5Pcreate", h.Global("H5P_CLS_FILE_ACCESS_ID_g"))
		h.Do("H5Pset_fapl_core", access, growBytes, 0)
		file := h.Own("H5Fcreate", rand.Text(), truncate, 0, access)
		build(object{h, h.Own("H5Gopen2", file, "/", 0)})
		h.Do("H5Fflush", file, 0)
		image = make([]byte, max(h.Long("H5Fget_file_image", file, 0, 0), 0))
		h.Long("H5Fget_file_image", file, image, len(image))
	})
	return image, err
}

func (o object) group(name string) object {
	return object{o.h, o.h.Own("H5Gcreate2", o.id, name, 0, 0, 0)}
}

func (o object) link(name, target string) { o.h.Do("H5Lcreate_soft", target, o.id, name, 0, 0) }

func (o object) reference() (ref reference) {
	o.h.Do("H5Rcreate", &ref, o.id, ".", 0, -1)
	return ref
}

// dataset stores a value or a slice, as rows of the given width if there is one.
func (o object) dataset(name string, value any, width ...int) object {
	kind, space, data := o.describe(value, width)
	set := o.h.Own("H5Dcreate2", o.id, name, kind, space, 0, 0, 0)
	if data != nil {
		o.h.Do("H5Dwrite", set, kind, 0, 0, 0, data)
	}
	return object{o.h, set}
}

func (o object) attribute(name string, value any) object {
	kind, space, data := o.describe(value, nil)
	o.h.Do("H5Awrite", o.h.Own("H5Acreate2", o.id, name, kind, space, 0, 0), kind, data)
	return o
}

// describe gives the type, the shape and the memory of a value; nil for no values.
func (o object) describe(value any, width []int) (kind, space int64, data any) {
	const scalar, variableLength, utf8 = -1, -1, 1
	h, count := o.h, scalar
	text := func(values ...string) {
		kind = h.Own("H5Tcopy", h.Global("H5T_C_S1_g"))
		h.Do("H5Tset_size", kind, variableLength)
		h.Do("H5Tset_cset", kind, utf8)
		pointers := make([]*byte, len(values))
		for i, value := range values {
			pointers[i] = &append([]byte(value), 0)[0]
		}
		data = pointers
	}
	switch v := value.(type) {
	case string:
		text(v)
	case []string:
		text(v...)
		count = len(v)
	case float64:
		kind, data = h.Global("H5T_IEEE_F64LE_g"), &v
	case []float64:
		kind, data, count = h.Global("H5T_IEEE_F64LE_g"), v, len(v)
	case []int64:
		kind, data, count = h.Global("H5T_STD_I64LE_g"), v, len(v)
	case []uint64:
		kind, data, count = h.Global("H5T_STD_U64LE_g"), v, len(v)
	case reference:
		kind, data = h.Global("H5T_STD_REF_OBJ_g"), &v
	case []reference:
		kind, data, count = h.Global("H5T_STD_REF_OBJ_g"), v, len(v)
	default:
		panic(fmt.Sprintf("export: no HDF5 type for %T", value))
	}
	if count == scalar {
		return kind, h.Own("H5Screate", 0), data
	}
	shape := []int64{int64(count)}
	if len(width) > 0 {
		shape = []int64{int64(count / width[0]), int64(width[0])}
	}
	if count == 0 {
		data = nil
	}
	return kind, h.Own("H5Screate_simple", len(shape), shape, 0), data
}
