package vulkan

import (
	"fmt"
	"unsafe"
)

// Alignment satisfies minStorageBufferOffsetAlignment, which the specification caps at 256.
const Alignment = 256

// Block is one allocation, with a buffer over all of it that every engine may use.
type Block struct {
	Host []byte // a host block's mapping; coherent, so it needs no flushing

	device         *Device
	buffer, memory handle
}

// Range is a part of a block, laid out as VkDescriptorBufferInfo.
type Range struct {
	buffer       handle
	Offset, Size int64
}

// Range names a part of the block; offset is a multiple of Alignment.
func (b *Block) Range(offset, size int64) Range { return Range{b.buffer, offset, size} }

// Allocate makes a block of undefined content, on the device or else in pinned host memory.
func (d *Device) Allocate(size int64, onHost bool) (*Block, error) {
	b := &Block{device: d}
	if err := b.allocate(size, onHost); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Block) allocate(size int64, onHost bool) error {
	const copiesAndStorage = 0x1 | 0x2 | 0x20
	d := b.device
	buffer := bufferCreateInfo{header: header{kind: typeBufferCreateInfo}, size: uint64(size), usage: copiesAndStorage}
	if compute, transfer := d.engines[Compute].family, d.engines[Transfer].family; compute != transfer {
		buffer.concurrent, buffer.families = 1, arrayOf(compute, transfer)
	}
	if err := create(d, "a buffer", d.vk.CreateBuffer, &buffer, &b.buffer); err != nil {
		return err
	}
	var needs memoryRequirements
	d.vk.GetBufferMemoryRequirements.call(d.handle, b.buffer, uintptr(unsafe.Pointer(&needs)))
	memory := memoryAllocateInfo{
		header:    header{kind: typeMemoryAllocateInfo},
		size:      needs.size,
		typeIndex: d.memory.choose(needs.typeBits, onHost),
	}
	if err := create(d, fmt.Sprintf("%d MiB of buffers", size>>20), d.vk.AllocateMemory, &memory, &b.memory); err != nil {
		return err
	}
	if err := check("binding memory", d.vk.BindBufferMemory.call(d.handle, b.buffer, b.memory, 0)); err != nil || !onHost {
		return err
	}
	var first *byte
	if err := check("mapping memory", d.vk.MapMemory.call(
		d.handle, b.memory, 0, uintptr(size), 0, uintptr(unsafe.Pointer(&first)))); err != nil {
		return err
	}
	b.Host = unsafe.Slice(first, size)
	return nil
}

// choose picks a memory type among the allowed. The specification promises every buffer a
// device-local type and a host-coherent one, and lists plainer types first.
func (m *physicalDeviceMemoryProperties) choose(allowed uint32, onHost bool) uint32 {
	const coherent = memoryHostVisible | memoryHostCoherent
	preferences := []uint32{memoryDeviceLocal}
	if onHost { // reading uncached memory is very slow
		preferences = []uint32{coherent | memoryHostCached, coherent}
	}
	for _, wanted := range preferences {
		for i := range m.typeCount {
			if allowed>>i&1 != 0 && m.types[i].flags&wanted == wanted {
				return i
			}
		}
	}
	return 0
}

// Close frees the block.
func (b *Block) Close() {
	d := b.device
	d.vk.DestroyBuffer.call(d.handle, b.buffer, 0)
	d.vk.FreeMemory.call(d.handle, b.memory, 0)
}
