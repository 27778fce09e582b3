package vulkan

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Engine is a set of queues that works beside the other.
type Engine int

// The engines. Where the hardware has no copy engine, Transfer shares Compute's queues.
const (
	Compute Engine = iota
	Transfer
)

// queuesPerEngine is enough to fill one queue's gaps; each more slows start-up.
var queuesPerEngine = [...]uint32{Compute: 2, Transfer: 1}

// Device is an opened adapter. Its methods are safe for concurrent use.
type Device struct {
	*Adapter
	handle                   handle
	engines                  [2]engine
	setLayout, layout, cache handle
	vk                       struct {
		DestroyDevice, GetDeviceQueue, QueueSubmit,
		CreateBuffer, DestroyBuffer, GetBufferMemoryRequirements,
		AllocateMemory, FreeMemory, BindBufferMemory, MapMemory, GetMemoryHostPointerPropertiesEXT,
		CreateDescriptorSetLayout, DestroyDescriptorSetLayout,
		CreatePipelineLayout, DestroyPipelineLayout,
		CreatePipelineCache, DestroyPipelineCache, GetPipelineCacheData,
		CreateShaderModule, DestroyShaderModule, CreateComputePipelines, DestroyPipeline,
		CreateCommandPool, DestroyCommandPool, ResetCommandPool, AllocateCommandBuffers,
		CreateFence, DestroyFence, ResetFences, WaitForFences,
		CreateQueryPool, DestroyQueryPool, GetQueryPoolResults,
		BeginCommandBuffer, EndCommandBuffer,
		CmdBindPipeline, CmdPushDescriptorSetKHR, CmdPushConstants, CmdDispatch,
		CmdCopyBuffer, CmdFillBuffer, CmdPipelineBarrier, CmdResetQueryPool, CmdWriteTimestamp function
	}
}

type engine struct {
	family uint32
	queues []*queue
}

type queue struct {
	sync.Mutex // submission needs it
	handle     handle
	load       atomic.Int32 // submissions not yet finished
}

func (e engine) idlest() *queue {
	return slices.MinFunc(e.queues, func(a, b *queue) int { return int(a.load.Load() - b.load.Load()) })
}

// Open makes a device of an adapter that lacks nothing. cache is an earlier PipelineCache, or empty.
func (a *Adapter) Open(cache []byte) (*Device, error) {
	// A family without graphics runs beside a desktop's drawing, and its queues beside each other.
	families := []int{a.family(queueCompute, queueGraphics)}
	if families[Compute] < 0 {
		families[Compute] = a.family(queueCompute, 0)
	}
	if copier := a.family(queueTransfer, queueGraphics|queueCompute|queueMedia); copier >= 0 {
		families = append(families, copier)
	}
	queues := make([]deviceQueueCreateInfo, len(families))
	for i, family := range families {
		count := min(a.families[family].count, queuesPerEngine[i])
		queues[i] = deviceQueueCreateInfo{
			header:     header{kind: typeDeviceQueueCreateInfo},
			family:     uint32(family),
			priorities: arrayOf(slices.Repeat([]float32{0.5}, int(count))...),
		}
	}
	extensions := []*byte{cString(pushDescriptors)}
	if a.extensions[portabilitySubset] { // must be enabled where it exists
		extensions = append(extensions, cString(portabilitySubset))
	}
	if a.importsHostMemory() {
		extensions = append(extensions, cString(hostMemoryImport))
	}
	info := deviceCreateInfo{
		header:     header{kind: typeDeviceCreateInfo},
		queueCount: uint32(len(queues)),
		queues:     &queues[0],
		extensions: arrayOf(extensions...),
	}
	d := &Device{Adapter: a}
	if err := check("opening the device", a.instance.vk.CreateDevice.call(
		a.handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&d.handle)))); err != nil {
		return nil, err
	}
	resolve(&d.vk, a.instance.vk.GetDeviceProcAddr, d.handle)
	d.fetchQueues(queues)
	if err := d.createLayoutAndCache(cache); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Device) fetchQueues(created []deviceQueueCreateInfo) {
	for i, info := range created {
		d.engines[i].family = info.family
		for index := range info.priorities.count {
			q := &queue{}
			d.vk.GetDeviceQueue.call(d.handle, uintptr(info.family), uintptr(index), uintptr(unsafe.Pointer(&q.handle)))
			d.engines[i].queues = append(d.engines[i].queues, q)
		}
	}
	if len(created) == 1 {
		d.engines[Transfer] = d.engines[Compute]
	}
}

// Close destroys the device. Close what was made of it first.
func (d *Device) Close() {
	d.vk.DestroyPipelineCache.call(d.handle, d.cache, 0)
	d.vk.DestroyPipelineLayout.call(d.handle, d.layout, 0)
	d.vk.DestroyDescriptorSetLayout.call(d.handle, d.setLayout, 0)
	d.vk.DestroyDevice.call(d.handle, 0)
}

// create calls a vkCreate function of the usual shape. It leaves *made alone on failure.
func create[Info any](d *Device, what string, f function, info *Info, made *handle) error {
	var object handle
	err := check("creating "+what, f.call(d.handle, uintptr(unsafe.Pointer(info)), 0, uintptr(unsafe.Pointer(&object))))
	if err == nil {
		*made = object
	}
	return err
}
