package vulkan

import (
	"errors"
	"fmt"
	"unsafe"
)

// Alignment satisfies minStorageBufferOffsetAlignment, which the specification caps at 256.
const Alignment = 256

const (
	hostMemoryImport = "VK_EXT_external_memory_host"
	hostAllocation   = 0x80 // its handle type
)

// Block is one allocation, with a buffer over all of it that every engine may use.
type Block struct {
	Host []byte // a host block's memory; coherent, so it needs no flushing

	device         *Device
	buffer, memory handle
	unmap          func() // set if Host is our own mapping
}

// Range is a part of a block, laid out as VkDescriptorBufferInfo.
type Range struct {
	buffer       handle
	Offset, Size int64
}

// Range names a part of the block; offset is a multiple of Alignment.
func (b *Block) Range(offset, size int64) Range { return Range{b.buffer, offset, size} }

// importsHostMemory: NVIDIA's driver pins its own memory page by page under one lock, and takes
// huge pages of ours much faster. Lavapipe does the same so that tests cover it.
func (a *Adapter) importsHostMemory() bool {
	return a.extensions[hostMemoryImport] && (a.Vendor == NVIDIA || a.Kind == Software)
}

// Allocate makes a block of undefined content, on the device or else in pinned host memory.
func (d *Device) Allocate(size int64, onHost bool) (*Block, error) {
	if onHost && d.importsHostMemory() {
		b := &Block{device: d}
		if b.importHugePages(size) == nil {
			return b, nil
		}
		b.Close()
	}
	b := &Block{device: d}
	err := b.allocate(size, onHost, ^uint32(0), nil, nil)
	if err == nil && onHost {
		err = b.mapMemory(size)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Block) importHugePages(size int64) (err error) {
	if b.Host, b.unmap, err = mapHugePages(int(size)); err != nil {
		return err
	}
	d := b.device
	types := maskInfo{header: header{kind: typeHostPointerProperties}}
	if err := check("importing memory", d.vk.GetMemoryHostPointerPropertiesEXT.call(
		d.handle, hostAllocation, uintptr(unsafe.Pointer(&b.Host[0])), uintptr(unsafe.Pointer(&types)))); err != nil {
		return err
	}
	return b.allocate(int64(len(b.Host)), true, types.mask,
		unsafe.Pointer(&maskInfo{header{kind: typeExternalBuffer}, hostAllocation}),
		unsafe.Pointer(&importMemoryHostPointerInfo{header{kind: typeImportHostPointer}, hostAllocation, &b.Host[0]}))
}

// allocate makes the buffer and its memory, of one of the allowed types, each with an optional extension struct.
func (b *Block) allocate(size int64, onHost bool, allowed uint32, forBuffer, forMemory unsafe.Pointer) error {
	const copiesAndStorage = 0x1 | 0x2 | 0x20
	d := b.device
	buffer := bufferCreateInfo{header: header{typeBufferCreateInfo, forBuffer}, size: uint64(size), usage: copiesAndStorage}
	if compute, transfer := d.engines[Compute].family, d.engines[Transfer].family; compute != transfer {
		buffer.concurrent, buffer.families = 1, arrayOf(compute, transfer)
	}
	if err := create(d, "a buffer", d.vk.CreateBuffer, &buffer, &b.buffer); err != nil {
		return err
	}
	var needs memoryRequirements
	d.vk.GetBufferMemoryRequirements.call(d.handle, b.buffer, uintptr(unsafe.Pointer(&needs)))
	typeIndex, found := d.memory.choose(needs.typeBits&allowed, onHost)
	if !found {
		return errors.New("the device has no suitable type of memory")
	}
	memory := memoryAllocateInfo{header{typeMemoryAllocateInfo, forMemory}, needs.size, typeIndex}
	if err := create(d, fmt.Sprintf("%d MiB of buffers", size>>20), d.vk.AllocateMemory, &memory, &b.memory); err != nil {
		return err
	}
	return check("binding memory", d.vk.BindBufferMemory.call(d.handle, b.buffer, b.memory, 0))
}

func (b *Block) mapMemory(size int64) error {
	var first *byte
	err := check("mapping memory", b.device.vk.MapMemory.call(
		b.device.handle, b.memory, 0, uintptr(size), 0, uintptr(unsafe.Pointer(&first))))
	if err == nil {
		b.Host = unsafe.Slice(first, size)
	}
	return err
}

// choose picks a memory type among the allowed. The specification promises every plain buffer a
// device-local type and a host-coherent one, and lists plainer types first.
func (m *physicalDeviceMemoryProperties) choose(allowed uint32, onHost bool) (index uint32, found bool) {
	const coherent = memoryHostVisible | memoryHostCoherent
	preferences := []uint32{memoryDeviceLocal}
	if onHost { // reading uncached memory is very slow
		preferences = []uint32{coherent | memoryHostCached, coherent}
	}
	for _, wanted := range preferences {
		for i := range m.typeCount {
			if allowed>>i&1 != 0 && m.types[i].flags&wanted == wanted {
				return i, true
			}
		}
	}
	return 0, false
}

// Close frees the block.
func (b *Block) Close() {
	d := b.device
	d.vk.DestroyBuffer.call(d.handle, b.buffer, 0)
	d.vk.FreeMemory.call(d.handle, b.memory, 0)
	if b.unmap != nil {
		b.unmap()
	}
}
