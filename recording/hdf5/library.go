// Package hdf5 reads HDF5 files through the system's libhdf5 (1.10.3 or later), loaded at run time.
package hdf5

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// LibraryVariable is the environment variable that names the library to load.
const LibraryVariable = "WINNOW_HDF5"

// ErrNoLibrary means that libhdf5 is not installed.
var ErrNoLibrary = errors.New("the HDF5 library was not found: install libhdf5-dev (Debian, Ubuntu) or hdf5 " +
	"(Fedora, Homebrew, conda-forge), or set " + LibraryVariable + " to the path of libhdf5")

// Library makes calls into libhdf5. It is valid only inside With.
type Library struct {
	handle  uintptr
	symbols map[string]uintptr
	cleanup []func()
	err     error
}

var (
	mutex   sync.Mutex // most builds of libhdf5 are not thread-safe
	library = sync.OnceValues(func() (*Library, error) {
		candidates := libraryCandidates()
		if chosen := os.Getenv(LibraryVariable); chosen != "" {
			candidates = []string{chosen}
		}
		for _, candidate := range candidates {
			if handle, err := openLibrary(candidate); err == nil {
				h := &Library{handle: handle, symbols: map[string]uintptr{}}
				if h.Has("H5Dread_chunk") || h.Has("H5Dread_chunk2") {
					return h, nil
				}
			}
		}
		return nil, ErrNoLibrary
	})
)

// With runs use with the library to itself, closes what Own was given, and returns the first failure.
func With(use func(h *Library)) error {
	h, err := library()
	if err != nil {
		return err
	}
	mutex.Lock()
	defer mutex.Unlock()
	// The library prints its errors unless told otherwise, and may remember that per thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	h.err, h.cleanup = nil, nil
	h.Do("H5open")
	h.Do("H5Eset_auto2", 0, 0, 0)
	use(h)
	err, h.err = h.err, nil
	for i := len(h.cleanup) - 1; i >= 0; i-- {
		h.cleanup[i]()
		err, h.err = errors.Join(err, h.err), nil
	}
	return err
}

// Has says whether this version of the library exports a symbol.
func (h *Library) Has(name string) bool {
	if _, known := h.symbols[name]; !known {
		h.symbols[name] = findSymbol(h.handle, name)
	}
	return h.symbols[name] != 0
}

// Fail records a failure, unless there is one already. Every later call is skipped.
func (h *Library) Fail(format string, args ...any) {
	if h.err == nil {
		h.err = fmt.Errorf(format, args...)
	}
}

// Failed says whether a call has failed.
func (h *Library) Failed() bool { return h.err != nil }

// Try calls a function and gives its result unchecked. Arguments are integers, strings, pointers and slices.
func (h *Library) Try(name string, args ...any) int64 {
	if !h.Has(name) {
		h.Fail("this HDF5 library lacks %s", name)
	}
	if h.Failed() {
		return -1
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	words := make([]uintptr, len(args))
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			arg = append([]byte(text), 0)
		}
		if value := reflect.ValueOf(arg); value.CanInt() {
			words[i] = uintptr(value.Int())
		} else if pointer := value.UnsafePointer(); pointer != nil {
			pinner.Pin(pointer)
			words[i] = uintptr(pointer)
		}
	}
	result, _, _ := purego.SyscallN(h.symbols[name], words...)
	return int64(result)
}

// Long calls a function whose result has 64 bits (hid_t, ssize_t) and is negative on failure.
func (h *Library) Long(name string, args ...any) int64 {
	result := h.Try(name, args...)
	if result < 0 {
		h.Fail("%s failed", name)
	}
	return result
}

// Do calls a function whose result is a C int (herr_t, htri_t, an enum) that is negative on failure.
func (h *Library) Do(name string, args ...any) int {
	result := int(int32(h.Try(name, args...)))
	if result < 0 {
		h.Fail("%s failed", name)
	}
	return result
}

// Own calls a function that gives an identifier, which is closed when With ends.
func (h *Library) Own(name string, args ...any) int64 {
	id := h.Long(name, args...)
	if id >= 0 {
		h.cleanup = append(h.cleanup, func() { h.Do("H5Idec_ref", id) })
	}
	return id
}

// Global reads an identifier that the library defines, such as H5T_NATIVE_DOUBLE_g.
func (h *Library) Global(name string) int64 {
	if !h.Has(name) {
		h.Fail("this HDF5 library lacks %s", name)
		return -1
	}
	address := h.symbols[name]
	return **(**int64)(unsafe.Pointer(&address))
}
