// Package computetest runs tests on every back end.
package computetest

import (
	"os"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"winnow/compute"
)

// Each runs a test as two subtests, "cpu" and "vulkan".
func Each(t *testing.T, test func(t *testing.T, device compute.Device)) {
	t.Helper()
	t.Run("cpu", func(t *testing.T) { test(t, compute.CPU()) })
	t.Run("vulkan", func(t *testing.T) { test(t, Vulkan(t)) })
}

var (
	messagesMutex sync.Mutex
	messages      []string

	validated = sync.OnceValues(func() (compute.Device, error) { return open(compute.Options{Validate: record}) })
	plain     = sync.OnceValues(func() (compute.Device, error) { return open(compute.Options{}) })
)

func open(options compute.Options) (compute.Device, error) {
	options.Choice = "gpu"
	device, _, err := compute.Open(options)
	return device, err
}

func record(message string) {
	messagesMutex.Lock()
	defer messagesMutex.Unlock()
	messages = append(messages, message)
}

// Vulkan is the best GPU or else lavapipe, shared by the whole process: do not close it. Any message
// from the validation layer fails the test. Without Vulkan the test is skipped, and without the
// layer it runs unvalidated, unless WINNOW_REQUIRE_VULKAN=1. Benchmarks are not validated.
func Vulkan(t testing.TB) compute.Device {
	t.Helper()
	return obtain(t, func(validate bool) (compute.Device, error) {
		if validate {
			return validated()
		}
		return plain()
	})
}

// OpenVulkan is like Vulkan, with a device of the test's own that is closed when it ends.
func OpenVulkan(t testing.TB, options compute.Options) compute.Device {
	t.Helper()
	device := obtain(t, func(validate bool) (compute.Device, error) {
		if options.Validate = nil; validate {
			options.Validate = record
		}
		return open(options)
	})
	t.Cleanup(func() { _ = device.Close() })
	return device
}

func obtain(t testing.TB, get func(validate bool) (compute.Device, error)) compute.Device {
	t.Helper()
	required := os.Getenv("WINNOW_REQUIRE_VULKAN") == "1"
	_, benchmark := t.(*testing.B)
	device, err := get(!benchmark)
	if err != nil && !required {
		if device, err = get(false); err != nil {
			t.Skip(err)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		messagesMutex.Lock()
		defer messagesMutex.Unlock()
		for _, message := range messages {
			t.Error(message)
		}
		messages = nil
	})
	return device
}

const (
	guardElements = 256
	guardByte     = 0xff // as floats, NaN: reading past the end shows too
)

// guarded maps each guarded buffer to its length without the guard.
var guarded sync.Map

// Guarded is compute.Upload with sentinels after the values, which Fetch checks. Len counts them.
func Guarded[T any](t testing.TB, arena *compute.Arena, stream compute.Stream, values []T) compute.Buffer[T] {
	t.Helper()
	guard := make([]T, guardElements)
	for i, raw := 0, bytesOf(guard); i < len(raw); i++ {
		raw[i] = guardByte
	}
	buffer := compute.Upload(arena, stream, slices.Concat(values, guard))
	if err := arena.Err(); err != nil {
		t.Fatal(err)
	}
	guarded.Store(buffer, len(values))
	t.Cleanup(func() { guarded.Delete(buffer) })
	return buffer
}

// Fetch waits for a copy of a shared buffer. It fails the test if a guarded one was overrun.
func Fetch[T any](t testing.TB, stream compute.Stream, buffer compute.Buffer[T]) []T {
	t.Helper()
	buffer.Pull(stream, buffer.Len())
	if err := stream.Wait(); err != nil {
		t.Fatal(err)
	}
	values := buffer.Host()
	if length, ok := guarded.Load(buffer); ok {
		guard := bytesOf(values[length.(int):])
		if at := slices.IndexFunc(guard, func(b byte) bool { return b != guardByte }); at >= 0 {
			t.Errorf("a kernel wrote %d bytes past the end of a buffer of %d elements", at, length)
		}
		values = values[:length.(int)]
	}
	return slices.Clone(values)
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}
