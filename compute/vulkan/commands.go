package vulkan

import (
	"math"
	"time"
	"unsafe"
)

// stage is a pipeline stage with the kinds of access it makes.
type stage struct{ mask, reads, writes uint32 }

var (
	stageShader   = stage{mask: 0x800, reads: 0x20, writes: 0x40}
	stageTransfer = stage{mask: 0x1000, reads: 0x800, writes: 0x1000}
	stageHost     = stage{mask: 0x4000, reads: 0x2000}
)

// Commands records work for one engine, between Begin and Run. Each command sees what the earlier
// ones wrote. It is for one goroutine at a time.
type Commands struct {
	device              *Device
	engine              engine
	pool, buffer, fence handle
	last                stage // of the latest command

	queries handle
	ticks   []uint64
	stamped int

	// Arguments live here, because whatever is passed to C would otherwise be allocated anew.
	writes    [MaxBindings]writeDescriptorSet
	bindings  [MaxBindings]Range
	constants [MaxConstantBytes]byte
	barrier   memoryBarrier
	region    bufferCopy
}

// NewCommands makes a recorder with room for that many calls of Stamp in one Run.
func (d *Device) NewCommands(on Engine, stamps int) (*Commands, error) {
	c := &Commands{device: d, engine: d.engines[on]}
	for i := range c.writes {
		c.writes[i] = writeDescriptorSet{
			header: header{kind: typeWriteDescriptorSet}, binding: uint32(i), count: 1,
			descriptor: descriptorStorageBuffer, buffer: &c.bindings[i],
		}
	}
	if err := c.create(stamps); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Commands) create(stamps int) error {
	const timestampQueries = 2
	d := c.device
	pool := commandPoolCreateInfo{header: header{kind: typeCommandPoolCreateInfo}, family: c.engine.family}
	if err := create(d, "a command pool", d.vk.CreateCommandPool, &pool, &c.pool); err != nil {
		return err
	}
	buffer := commandBufferAllocateInfo{header: header{kind: typeCommandBufferAllocate}, pool: c.pool, count: 1}
	if err := check("creating a command buffer", d.vk.AllocateCommandBuffers.call(
		d.handle, uintptr(unsafe.Pointer(&buffer)), uintptr(unsafe.Pointer(&c.buffer)))); err != nil {
		return err
	}
	if stamps > 0 && c.timestampBits() > 0 {
		c.ticks = make([]uint64, stamps)
		queries := queryPoolCreateInfo{header: header{kind: typeQueryPoolCreateInfo}, queryType: timestampQueries, count: uint32(stamps)}
		if err := create(d, "timestamps", d.vk.CreateQueryPool, &queries, &c.queries); err != nil {
			return err
		}
	}
	return create(d, "a fence", d.vk.CreateFence, &fenceCreateInfo{header: header{kind: typeFenceCreateInfo}}, &c.fence)
}

// Close destroys the recorder.
func (c *Commands) Close() {
	d := c.device
	d.vk.DestroyFence.call(d.handle, c.fence, 0)
	d.vk.DestroyQueryPool.call(d.handle, c.queries, 0)
	d.vk.DestroyCommandPool.call(d.handle, c.pool, 0)
}

// Begin discards what was recorded and starts again.
func (c *Commands) Begin() error {
	const oneTimeSubmit = 0x1
	d := c.device
	c.last, c.stamped = stage{}, 0
	if err := check("resetting commands", d.vk.ResetCommandPool.call(d.handle, c.pool, 0)); err != nil {
		return err
	}
	info := commandBufferBeginInfo{header: header{kind: typeCommandBufferBegin}, flags: oneTimeSubmit}
	if err := check("recording commands", d.vk.BeginCommandBuffer.call(c.buffer, uintptr(unsafe.Pointer(&info)))); err != nil {
		return err
	}
	if c.queries != 0 {
		d.vk.CmdResetQueryPool.call(c.buffer, c.queries, 0, uintptr(len(c.ticks)))
	}
	return nil
}

// enter puts a barrier between the latest command and one of the next stage. Barriers chain, so
// it covers all earlier commands too.
func (c *Commands) enter(next stage) {
	if c.last != (stage{}) {
		c.barrier = memoryBarrier{header{kind: typeMemoryBarrier}, c.last.writes, next.reads | next.writes}
		c.device.vk.CmdPipelineBarrier.call(c.buffer, uintptr(c.last.mask), uintptr(next.mask), 0,
			1, uintptr(unsafe.Pointer(&c.barrier)), 0, 0, 0, 0)
	}
	c.last = next
}

// Dispatch runs a pipeline over a grid of workgroups, with buffers at bindings 0, 1, ….
func (c *Commands) Dispatch(p Pipeline, groups [3]int, constants []byte, buffers []Range) {
	d := c.device
	c.enter(stageShader)
	d.vk.CmdBindPipeline.call(c.buffer, bindPointCompute, p.handle)
	count := copy(c.bindings[:], buffers)
	d.vk.CmdPushDescriptorSetKHR.call(c.buffer, bindPointCompute, d.layout, 0, uintptr(count), uintptr(unsafe.Pointer(&c.writes)))
	clear(c.constants[copy(c.constants[:], constants):])
	d.vk.CmdPushConstants.call(c.buffer, d.layout, shaderStageCompute, 0, MaxConstantBytes, uintptr(unsafe.Pointer(&c.constants)))
	d.vk.CmdDispatch.call(c.buffer, uintptr(groups[0]), uintptr(groups[1]), uintptr(groups[2]))
}

// Copy copies the first size bytes of one range to another.
func (c *Commands) Copy(to, from Range, size int64) {
	c.enter(stageTransfer)
	c.region = bufferCopy{from.Offset, to.Offset, size}
	c.device.vk.CmdCopyBuffer.call(c.buffer, from.buffer, to.buffer, 1, uintptr(unsafe.Pointer(&c.region)))
}

// Zero clears ranges that do not overlap and whose sizes are multiples of 4.
func (c *Commands) Zero(ranges []Range) {
	c.enter(stageTransfer)
	for _, r := range ranges {
		c.device.vk.CmdFillBuffer.call(c.buffer, r.buffer, uintptr(r.Offset), uintptr(r.Size), 0)
	}
}

// Run submits the commands to the idlest queue and blocks until they finish. What they wrote is
// then visible to the host, and to whatever is submitted later on any engine.
func (c *Commands) Run() error {
	d := c.device
	c.enter(stageHost)
	if err := check("recording commands", d.vk.EndCommandBuffer.call(c.buffer)); err != nil {
		return err
	}
	info := submitInfo{header: header{kind: typeSubmitInfo}, commands: array[handle]{1, &c.buffer}}
	q := c.engine.idlest()
	q.load.Add(1)
	defer q.load.Add(-1)
	q.Lock()
	result := d.vk.QueueSubmit.call(q.handle, 1, uintptr(unsafe.Pointer(&info)), c.fence)
	q.Unlock()
	if err := check("submitting commands", result); err != nil {
		return err
	}
	if err := check("running commands", d.vk.WaitForFences.call(
		d.handle, 1, uintptr(unsafe.Pointer(&c.fence)), 1, math.MaxUint64)); err != nil {
		return err
	}
	return check("resetting a fence", d.vk.ResetFences.call(d.handle, 1, uintptr(unsafe.Pointer(&c.fence))))
}

func (c *Commands) timestampBits() uint32 { return c.device.families[c.engine.family].timestampBits }

// Stamp notes the time at which the commands so far have finished, if there is room for stamps.
func (c *Commands) Stamp() {
	const bottomOfPipe = 0x2000
	if c.stamped < len(c.ticks) {
		c.device.vk.CmdWriteTimestamp.call(c.buffer, bottomOfPipe, c.queries, uintptr(c.stamped))
		c.stamped++
	}
}

// Intervals gives the times between successive stamps of the last Run.
func (c *Commands) Intervals() ([]time.Duration, error) {
	const wideAndWait = 0x1 | 0x2
	if c.stamped == 0 {
		return nil, nil
	}
	d := c.device
	err := check("reading timestamps", d.vk.GetQueryPoolResults.call(d.handle, c.queries, 0, uintptr(c.stamped),
		uintptr(8*c.stamped), uintptr(unsafe.Pointer(&c.ticks[0])), 8, wideAndWait))
	intervals := make([]time.Duration, c.stamped-1)
	for i := range intervals {
		ticks := (c.ticks[i+1] - c.ticks[i]) & (1<<c.timestampBits() - 1)
		intervals[i] = time.Duration(float64(ticks) * float64(d.tickNanos))
	}
	return intervals, err
}
