package vulkan

import (
	"fmt"
	"unsafe"
)

// What every shader may count on.
const (
	MaxBindings       = 16
	MaxConstantBytes  = 128 // the specification's minimum
	sharedMemoryBytes = 32 << 10
	groupInvocations  = 256
)

const (
	pushDescriptors   = "VK_KHR_push_descriptor"
	portabilitySubset = "VK_KHR_portability_subset"
)

// PCI vendor ids.
const (
	NVIDIA = 0x10de
	AMD    = 0x1002
	Intel  = 0x8086
)

// Kind is the type of an adapter, the most capable first.
type Kind int

// The kinds of adapter.
const (
	Discrete Kind = iota
	Integrated
	Virtual
	Software
)

func (k Kind) String() string { return [...]string{"discrete", "integrated", "virtual", "software"}[k] }

// Adapter is a physical device.
type Adapter struct {
	Name, Driver string
	Kind         Kind
	Vendor       uint32 // PCI vendor id
	UUID         [16]byte
	PCI          [4]uint32 // domain, bus, device, function; zero if unknown
	CacheUUID    [16]byte  // changes when pipeline caches stop being valid
	HeapBytes    int64     // the largest device-local heap
	BufferBytes  int64     // the most that can be allocated and bound at once
	MaxGroups    [3]uint32
	Lacks        string // what keeps it from running the shaders; empty if nothing

	instance   *Instance
	handle     handle
	extensions map[string]bool
	families   []queueFamilyProperties
	memory     physicalDeviceMemoryProperties
	tickNanos  float32
}

// Adapters lists the physical devices.
func (in *Instance) Adapters() []*Adapter {
	handles := enumerate(func(count *uint32, items *handle) {
		in.vk.EnumeratePhysicalDevices.call(in.handle, uintptr(unsafe.Pointer(count)), uintptr(unsafe.Pointer(items)))
	})
	adapters := make([]*Adapter, len(handles))
	for i, h := range handles {
		a := &Adapter{instance: in, handle: h, extensions: map[string]bool{}}
		a.readResources()
		a.readProperties()
		adapters[i] = a
	}
	return adapters
}

func (a *Adapter) readResources() {
	vk := &a.instance.vk
	for _, extension := range enumerate(func(count *uint32, items *extensionProperties) {
		vk.EnumerateDeviceExtensionProperties.call(a.handle, 0, uintptr(unsafe.Pointer(count)), uintptr(unsafe.Pointer(items)))
	}) {
		a.extensions[goString(&extension.name[0])] = true
	}
	a.families = enumerate(func(count *uint32, items *queueFamilyProperties) {
		vk.GetPhysicalDeviceQueueFamilyProperties.call(a.handle, uintptr(unsafe.Pointer(count)), uintptr(unsafe.Pointer(items)))
	})
	vk.GetPhysicalDeviceMemoryProperties.call(a.handle, uintptr(unsafe.Pointer(&a.memory)))
	for _, heap := range a.memory.heaps[:a.memory.heapCount] {
		if heap.flags&memoryDeviceLocal != 0 {
			a.HeapBytes = max(a.HeapBytes, int64(heap.size))
		}
	}
}

func (a *Adapter) readProperties() {
	core := physicalDeviceProperties2{header: header{kind: typeProperties2}}
	query := func() { a.instance.vk.GetPhysicalDeviceProperties2.call(a.handle, uintptr(unsafe.Pointer(&core))) }
	query()
	a.Name, a.Vendor, a.CacheUUID = goString(&core.name[0]), core.vendor, core.cacheUUID
	a.Kind = map[uint32]Kind{0: Virtual, 1: Integrated, 2: Discrete, 3: Virtual, 4: Software}[core.deviceType]
	a.MaxGroups, a.tickNanos = core.limits.groupCount, core.limits.timestampPeriod
	if core.apiVersion < version12 { // and may not be asked for the structs below
		a.Lacks = fmt.Sprintf("Vulkan 1.2 (its driver has 1.%d)", core.apiVersion>>12&0x3ff)
		return
	}

	bus := physicalDevicePCIBusInfoProperties{header: header{kind: typePCIBusInfo}}
	driver := physicalDeviceDriverProperties{header: header{kind: typeDriverProperties}}
	if a.extensions["VK_EXT_pci_bus_info"] {
		driver.next = unsafe.Pointer(&bus)
	}
	more := physicalDeviceVulkan11Properties{header: header{typeVulkan11Properties, unsafe.Pointer(&driver)}}
	core.next = unsafe.Pointer(&more)
	query()
	a.Driver = goString(&driver.name[0]) + " " + goString(&driver.info[0])
	a.UUID, a.PCI = more.uuid, bus.address
	a.BufferBytes = int64(min(uint64(core.limits.storageBufferRange), more.allocationSize))
	a.Lacks = a.shortfall(&core.limits)
}

func (a *Adapter) shortfall(limits *physicalDeviceLimits) string {
	switch {
	case a.family(queueCompute, 0) < 0:
		return "a compute queue"
	case !a.extensions[pushDescriptors]:
		return pushDescriptors
	case limits.sharedMemorySize < sharedMemoryBytes:
		return fmt.Sprintf("%d KiB of shared memory", sharedMemoryBytes>>10)
	case min(limits.groupInvocations, limits.groupWidth) < groupInvocations:
		return fmt.Sprintf("workgroups of %d", groupInvocations)
	case limits.stageStorageBuffers < MaxBindings:
		return fmt.Sprintf("%d storage buffers a shader", MaxBindings)
	}
	return ""
}

// family is the first queue family with the wanted flag and none of the unwanted, or -1.
func (a *Adapter) family(wanted, unwanted uint32) int {
	for i, family := range a.families {
		if family.flags&wanted != 0 && family.flags&unwanted == 0 {
			return i
		}
	}
	return -1
}
