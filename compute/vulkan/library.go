// Package vulkan binds the part of Vulkan 1.2 that compute shaders need, through purego.
// Its structs mirror the C layout on 64-bit platforms.
package vulkan

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Failures that callers tell apart.
var (
	ErrNoLoader    = errors.New("no Vulkan loader is installed")
	ErrNoDriver    = errors.New("no Vulkan driver was found")
	ErrNoLayer     = errors.New("the Vulkan validation layer is not installed")
	ErrOutOfMemory = errors.New("out of memory")
	ErrDeviceLost  = errors.New("the driver failed")
)

// handle is any Vulkan object.
type handle = uintptr

// function is the address of an entry point.
type function uintptr

//go:uintptrescapes
func (f function) call(args ...uintptr) uintptr {
	value, _, _ := purego.SyscallN(uintptr(f), args...)
	return value
}

// check turns the VkResult of an action into an error.
func check(action string, result uintptr) error {
	var cause error
	switch code := int32(result); code {
	case -1, -2, -5, -10: // host memory, device memory, mapping, too many objects
		cause = ErrOutOfMemory
	case -6:
		cause = ErrNoLayer
	case -9:
		cause = ErrNoDriver
	default:
		if code >= 0 {
			return nil
		}
		// Beside -4, drivers report a reset or a shader that they cannot compile by several codes.
		cause = fmt.Errorf("%w with error %d", ErrDeviceLost, code)
	}
	return fmt.Errorf("%s: %w", action, cause)
}

// loader is vkGetInstanceProcAddr.
var loader = sync.OnceValues(func() (function, error) {
	address, err := loadSymbol("vkGetInstanceProcAddr")
	if err != nil {
		return 0, ErrNoLoader
	}
	return function(address), nil
})

// resolve sets each field X of a struct of functions to the entry point vkX.
func resolve(table any, lookup function, owner handle) {
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		value.SetUint(uint64(lookup.call(owner, uintptr(unsafe.Pointer(cString("vk"+field.Name))))))
	}
}

// enumerate runs Vulkan's two-call idiom: ask for the count, then for the items.
func enumerate[T any](fill func(count *uint32, items *T)) []T {
	var count uint32
	fill(&count, nil)
	items := make([]T, count)
	if count > 0 {
		fill(&count, &items[0])
	}
	return items[:count]
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func goString(p *byte) string {
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}

// array is a count followed by a pointer, where the count starts on an 8-byte boundary.
type array[T any] struct {
	count uint32
	first *T
}

func arrayOf[T any](items ...T) array[T] {
	return array[T]{uint32(len(items)), unsafe.SliceData(items)}
}
