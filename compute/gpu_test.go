package compute_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"winnow/compute"
	"winnow/compute/computetest"
)

// workspace is an arena and a stream that last as long as the test.
func workspace(t testing.TB, device compute.Device) (*compute.Arena, compute.Stream) {
	arena, stream := compute.NewArena(device), device.NewStream()
	t.Cleanup(arena.Free)
	t.Cleanup(stream.Close)
	return arena, stream
}

func counting(n int) []uint32 {
	values := make([]uint32, n)
	for i := range values {
		values[i] = uint32(i)
	}
	return values
}

// Large pushes are moved ahead to the transfer engine, which must never show.
func TestStreamKeepsProgramOrder(t *testing.T) {
	device := computetest.Vulkan(t)
	const large = 300_000
	rapid.Check(t, func(t *rapid.T) {
		arena, stream := compute.NewArena(device), device.NewStream()
		defer arena.Free()
		defer stream.Close()
		var buffers [3]compute.Buffer[uint32]
		var host, local [3]uint32 // what element 0 should be
		for i := range buffers {
			buffers[i] = compute.Shared[uint32](arena, large)
			host[i] = uint32(i + 1)
			buffers[i].Host()[0] = host[i]
		}
		for range rapid.IntRange(0, 12).Draw(t, "steps") {
			i, n := rapid.IntRange(0, 2).Draw(t, "buffer"), rapid.SampledFrom([]int{1, large}).Draw(t, "length")
			switch j := (i + 1) % 3; rapid.IntRange(0, 2).Draw(t, "action") {
			case 0:
				buffers[i].Push(stream, n)
				local[i] = host[i]
			case 1:
				buffers[i].Pull(stream, n)
				host[i] = local[i]
			default:
				stream.Run(compute.SelfTest{X: buffers[j], Y: buffers[i], Count: 1, Scale: 3, Offset: 7})
				local[i] = 3*local[i] + local[j] + 7
			}
		}
		for _, b := range buffers {
			b.Pull(stream, 1)
		}
		if err := stream.Wait(); err != nil {
			t.Fatal(err)
		}
		for i, b := range buffers {
			if b.Host()[0] != local[i] {
				t.Fatalf("buffer %d holds %d, want %d", i, b.Host()[0], local[i])
			}
		}
	})
}

func TestLongChainsOnManyStreams(t *testing.T) {
	computetest.Each(t, func(t *testing.T, device compute.Device) {
		const count, launches = 131, 600
		arena, stream := workspace(t, device)
		x := computetest.Guarded(t, arena, stream, counting(count))
		computetest.Fetch(t, stream, x)
		var group sync.WaitGroup
		for id := range uint32(4) {
			arena, stream := workspace(t, device)
			y := computetest.Guarded(t, arena, stream, make([]uint32, count))
			group.Go(func() {
				want := make([]uint32, count)
				for step := range uint32(launches) {
					stream.Run(compute.SelfTest{X: x, Y: y, Count: count, Scale: 3 + 2*(step%2), Offset: id + step})
					for i := range want {
						want[i] = (3+2*(step%2))*want[i] + uint32(i) + id + step
					}
				}
				if !slices.Equal(computetest.Fetch(t, stream, y), want) {
					t.Errorf("stream %d went wrong", id)
				}
			})
		}
		group.Wait()
	})
}

func TestMoreGroupsThanOneAxisHolds(t *testing.T) {
	arena, stream := workspace(t, computetest.Vulkan(t))
	const count = 64*65536 + 1
	x := computetest.Guarded(t, arena, stream, counting(count))
	y := computetest.Guarded(t, arena, stream, make([]uint32, count))
	stream.Run(compute.SelfTest{X: x, Y: y, Count: count, Scale: 3})
	if !slices.Equal(computetest.Fetch(t, stream, y), counting(count)) {
		t.Fatal("elements were skipped or done twice")
	}
}

func TestRecycledMemoryIsZero(t *testing.T) {
	computetest.Each(t, func(t *testing.T, device compute.Device) {
		arena, stream := workspace(t, device)
		for range 3 {
			x, y := compute.Local[uint32](arena, 1000), compute.Shared[uint32](arena, 1000)
			if slices.Max(y.Host()) != 0 {
				t.Fatal("the host copy is not zero")
			}
			stream.Run(compute.SelfTest{X: y, Y: x, Count: 1000, Scale: 3, Offset: 1})
			stream.Run(compute.SelfTest{X: x, Y: y, Count: 1000, Scale: 3})
			if got := computetest.Fetch(t, stream, y); slices.Min(got) != 1 || slices.Max(got) != 1 {
				t.Fatalf("the device copy is not zero: %v…", got[:4])
			}
			arena.Free()
		}
	})
}

func TestMemoryBudget(t *testing.T) {
	const budget = 32 << 20
	for name, open := range map[string]func(*testing.T) compute.Device{
		"gpu": func(t *testing.T) compute.Device {
			return computetest.OpenVulkan(t, compute.Options{MemoryBytes: budget})
		},
		"injected": func(*testing.T) compute.Device {
			return compute.WithFaults(compute.CPU(), compute.Faults{MemoryBytes: budget})
		},
	} {
		t.Run(name, func(t *testing.T) {
			device := open(t)
			for _, size := range []int{100_000, 3 << 20, 29 << 20, 700_000} { // each reuses the last one's room
				arena, taken := compute.NewArena(device), 0
				for compute.Local[byte](arena, size); arena.Err() == nil; compute.Local[byte](arena, size) {
					taken += size
				}
				if !errors.Is(arena.Err(), compute.ErrOutOfMemory) || taken > budget || taken < budget*6/10 {
					t.Errorf("buffers of %d: took %d of %d, then %v", size, taken, budget, arena.Err())
				}
				arena.Free()
			}
		})
	}
}

func TestLargestBuffer(t *testing.T) {
	device := computetest.Vulkan(t)
	arena, _ := workspace(t, device)
	largest := int(device.Info().MaxBufferBytes)
	if compute.Local[byte](arena, largest); arena.Err() != nil {
		t.Fatal(arena.Err())
	}
	if compute.Local[byte](arena, largest+4096); !errors.Is(arena.Err(), compute.ErrOutOfMemory) {
		t.Fatalf("past the limit: %v", arena.Err())
	}
}

func TestInjectedLossReachesEveryStream(t *testing.T) {
	computetest.Each(t, func(t *testing.T, device compute.Device) {
		device = compute.WithFaults(device, compute.Faults{LostAfter: 2})
		arena, stream := workspace(t, device)
		_, bystander := workspace(t, device)
		k := compute.SelfTest{X: compute.Local[uint32](arena, 1), Y: compute.Local[uint32](arena, 1), Count: 1, Scale: 3}
		for _, want := range []error{nil, nil, compute.ErrDeviceLost} {
			stream.Run(k)
			if a, b := stream.Wait(), bystander.Wait(); !errors.Is(a, want) || !errors.Is(b, want) {
				t.Fatalf("got %v and %v, want %v", a, b, want)
			}
		}
	})
}

func TestBadLaunchesFailTheStream(t *testing.T) {
	device := computetest.Vulkan(t)
	for want, k := range map[string]compute.Misuse{
		"not compiled": {Shader: "absent", Groups: [3]int{1, 1, 1}, Constants: [2]uint32{}},
		"workgroups":   {Shader: "selftest", Groups: [3]int{1, 1 << 32, 1}, Constants: [2]uint32{}},
	} {
		_, stream := workspace(t, device)
		stream.Run(k)
		if err := stream.Wait(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

func runSelfTest(t *testing.T, device compute.Device, times int) {
	t.Helper()
	arena, stream := workspace(t, device)
	compute.Prepare(device, compute.SelfTest{Scale: 1})
	x, y := compute.Upload(arena, stream, counting(5000)), compute.Shared[uint32](arena, 5000)
	for range times {
		stream.Run(compute.SelfTest{X: x, Y: y, Count: 5000, Scale: 1})
	}
	if got := computetest.Fetch(t, stream, y)[7]; got != uint32(7*times) {
		t.Fatalf("got %d, want %d", got, 7*times)
	}
}

func TestTimingsCountLaunches(t *testing.T) {
	check := func(t *testing.T, device compute.Device) {
		runSelfTest(t, device, 600)
		timings := compute.Timings(device)
		if !slices.ContainsFunc(timings, func(timing compute.Timing) bool {
			return strings.EqualFold(timing.Name, "selftest") && timing.Calls == 600 && timing.Time > 0
		}) {
			t.Fatalf("timings: %v", timings)
		}
	}
	t.Run("cpu", func(t *testing.T) { check(t, compute.Start(compute.Options{Choice: "cpu", Profile: true})) })
	t.Run("vulkan", func(t *testing.T) { check(t, computetest.OpenVulkan(t, compute.Options{Profile: true})) })
}

func TestDamagedPipelineCacheIsReplaced(t *testing.T) {
	options := compute.Options{CacheDir: filepath.Join(t.TempDir(), "new")}
	const damage = "not the cache that a driver wrote, and longer than a checksum"
	for range 2 {
		device := computetest.OpenVulkan(t, options)
		runSelfTest(t, device, 1)
		if err := device.Close(); err != nil {
			t.Fatal(err)
		}
		files, _ := filepath.Glob(filepath.Join(options.CacheDir, "*"))
		if len(files) != 1 {
			t.Fatalf("cache files: %v", files)
		}
		if kept, _ := os.ReadFile(files[0]); len(kept) == 0 || string(kept) == damage {
			t.Fatalf("the cache holds %q", kept)
		}
		if err := os.WriteFile(files[0], []byte(damage), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestWithoutADriver(t *testing.T) {
	for _, variable := range []string{"VK_DRIVER_FILES", "VK_ICD_FILENAMES"} {
		t.Setenv(variable, filepath.Join(t.TempDir(), "absent.json"))
	}
	device, note, err := compute.Open(compute.Options{Choice: "auto"})
	if err != nil || device.Info().GPU || !strings.Contains(note, "no Vulkan") || strings.Contains(note, "\n") {
		t.Errorf("auto: note %q, error %v", note, err)
	}
	if listings, why := compute.List(); len(listings) != 1 || !listings[0].Default || !strings.HasSuffix(note, why) {
		t.Errorf("listed %v because %q", listings, why)
	}
	opening := compute.Start(compute.Options{Choice: "gpu"})
	arena, stream := workspace(t, opening)
	compute.Upload(arena, stream, counting(1))
	if _, err := opening.Wait(); err == nil || !errors.Is(arena.Err(), err) || !errors.Is(stream.Wait(), err) {
		t.Errorf("gpu: opening gave %v, allocating %v, waiting %v", err, arena.Err(), stream.Wait())
	}
}
