package compute

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"

	"winnow/compute/vulkan"
)

// gpuDevice is the Vulkan back end.
type gpuDevice struct {
	info      Info
	instance  *vulkan.Instance
	vk        *vulkan.Device
	pipelines *pipelineSet
	timings   *timingTable // nil unless profiling

	local, pinned *blockPool
	absent        *memory // bound in place of a zero Buffer
	zeroing       zeroQueue

	mutex   sync.Mutex
	streams map[*gpuStream]bool
	closed  bool
}

// openGPU takes ownership of the instance if it succeeds.
func openGPU(instance *vulkan.Instance, adapter *vulkan.Adapter, options Options) (*gpuDevice, error) {
	cache := newPipelineFile(options.CacheDir, adapter)
	vk, err := adapter.Open(cache.read())
	if err != nil {
		return nil, err
	}
	d := &gpuDevice{
		info:      gpuInfo(adapter, options.MemoryBytes),
		instance:  instance,
		vk:        vk,
		pipelines: &pipelineSet{vk: vk, file: cache, byKey: map[pipelineKey]*pipeline{}},
		zeroing:   zeroQueue{waiting: map[*gpuBuffer]bool{}},
		streams:   map[*gpuStream]bool{},
	}
	if options.Profile {
		d.timings = &timingTable{}
	}
	d.local = &blockPool{vk: vk, blockBytes: 64 << 20, limit: d.info.MemoryBytes, idleLimit: math.MaxInt64}
	d.pinned = &blockPool{vk: vk, onHost: true, blockBytes: 8 << 20, limit: math.MaxInt64, idleLimit: 512 << 20}
	if d.zeroing.commands, err = vk.NewCommands(vulkan.Compute, 0); err != nil {
		vk.Close()
		return nil, err
	}
	if adapter.Kind != vulkan.Software { // where compiling would take the cores from the work
		d.pipelines.startUnspecialized()
	}
	if d.absent, err = d.allocate(vulkan.Alignment, false); err != nil {
		d.release()
		return nil, err
	}
	return d, nil
}

// gpuInfo depends on the card and not on what else is using it, so that batch sizes, and with
// them results, are the same from run to run.
func gpuInfo(adapter *vulkan.Adapter, budget int64) Info {
	usable := adapter.HeapBytes / 5 * 4 // the driver and a desktop need the rest
	if adapter.Kind != vulkan.Discrete {
		usable /= 2 // the heap is the host's memory, and holds the host copies too
	}
	if budget > 0 {
		usable = min(budget, adapter.HeapBytes)
	}
	streams := 2
	if adapter.Kind == vulkan.Discrete { // streams spend most of their time reading the file
		streams = min(max(runtime.GOMAXPROCS(0), 4), 16)
	}
	return Info{
		Name:           adapter.Name,
		GPU:            true,
		Streams:        streams,
		MemoryBytes:    usable,
		MaxBufferBytes: min(usable, adapter.BufferBytes) - 2*vulkan.Alignment,
	}
}

func (d *gpuDevice) Info() Info { return d.info }

// Close also releases the streams and buffers that are still open. None may be in use.
func (d *gpuDevice) Close() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !d.closed {
		d.closed = true
		d.release()
		d.instance.Close()
	}
	return nil
}

func (d *gpuDevice) release() {
	for s := range d.streams {
		s.release()
	}
	clear(d.streams)
	d.pipelines.close()
	d.zeroing.commands.Close()
	d.local.close()
	d.pinned.close()
	d.vk.Close()
}

// gpuError marks the driver's failures that a caller can recover from.
func gpuError(err error) error {
	switch {
	case errors.Is(err, vulkan.ErrOutOfMemory):
		return fmt.Errorf("%w (%w)", ErrOutOfMemory, err)
	case errors.Is(err, vulkan.ErrDeviceLost):
		return fmt.Errorf("%w (%w)", ErrDeviceLost, err)
	}
	return err
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// spread lays n workgroups out within every device's limit of 65,535 a side. The shader finds
// its number with groupIndex, and must skip those from n on.
func spread(n int) [3]int {
	const side = 65535
	rows := max(ceilDiv(n, side), 1)
	return [3]int{ceilDiv(n, rows), rows, 1}
}

// words makes push constants of integers and of floats passed through floatWord.
func words(values ...int) []int32 {
	narrow := make([]int32, len(values))
	for i, value := range values {
		narrow[i] = int32(value)
	}
	return narrow
}

func floatWord(value float32) int { return int(math.Float32bits(value)) }

func boolWord(value bool) int {
	if value {
		return 1
	}
	return 0
}
