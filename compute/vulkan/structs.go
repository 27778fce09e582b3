package vulkan

import "unsafe"

// Each struct is the Vk struct of the same name. Blank fields stand for members that stay zero
// or are not read.

// header starts every extensible struct.
type header struct {
	kind structureType
	next unsafe.Pointer
}

type structureType uint32

const (
	typeApplicationInfo       structureType = 0
	typeInstanceCreateInfo    structureType = 1
	typeDeviceQueueCreateInfo structureType = 2
	typeDeviceCreateInfo      structureType = 3
	typeSubmitInfo            structureType = 4
	typeMemoryAllocateInfo    structureType = 5
	typeFenceCreateInfo       structureType = 8
	typeQueryPoolCreateInfo   structureType = 11
	typeBufferCreateInfo      structureType = 12
	typeShaderModule          structureType = 16
	typePipelineCache         structureType = 17
	typePipelineShaderStage   structureType = 18
	typeComputePipeline       structureType = 29
	typePipelineLayout        structureType = 30
	typeDescriptorSetLayout   structureType = 32
	typeWriteDescriptorSet    structureType = 35
	typeCommandPoolCreateInfo structureType = 39
	typeCommandBufferAllocate structureType = 40
	typeCommandBufferBegin    structureType = 42
	typeMemoryBarrier         structureType = 46
	typeVulkan11Properties    structureType = 50
	typeProperties2           structureType = 1000059001
	typeExternalBuffer        structureType = 1000072000
	typeDebugMessenger        structureType = 1000128004
	typeImportHostPointer     structureType = 1000178000
	typeHostPointerProperties structureType = 1000178001
	typeDriverProperties      structureType = 1000196000
	typePCIBusInfo            structureType = 1000212000
)

const (
	version12 = 1<<22 | 2<<12

	queueGraphics = 0x1
	queueCompute  = 0x2
	queueTransfer = 0x4
	queueMedia    = 0x20 | 0x40 | 0x100 // video decoding and encoding, optical flow

	memoryDeviceLocal  = 0x1
	memoryHostVisible  = 0x2
	memoryHostCoherent = 0x4
	memoryHostCached   = 0x8

	shaderStageCompute      = 0x20
	bindPointCompute        = 1
	descriptorStorageBuffer = 7
)

type applicationInfo struct {
	header
	name       *byte
	_          uint32
	_          *byte
	_          uint32
	apiVersion uint32
}

type instanceCreateInfo struct {
	header
	flags              uint32
	application        *applicationInfo
	layers, extensions array[*byte]
}

type debugUtilsMessengerCreateInfo struct {
	header
	_                 uint32
	severities, types uint32
	callback          uintptr
	user              uintptr
}

type debugUtilsMessengerCallbackData struct {
	_       header
	_       [3]uint64
	message *byte
}

type extensionProperties struct {
	name [256]byte
	_    uint32
}

type physicalDeviceProperties2 struct {
	header
	apiVersion uint32
	_          uint32
	vendor     uint32
	_          uint32
	deviceType uint32
	name       [256]byte
	cacheUUID  [16]byte
	limits     physicalDeviceLimits
	_          [5]uint32
}

type physicalDeviceLimits struct {
	_                   [7]uint32
	storageBufferRange  uint32
	_                   [3]uint32
	_                   [2]uint64
	_                   [3]uint32
	stageStorageBuffers uint32
	_                   [34]uint32
	sharedMemorySize    uint32
	groupCount          [3]uint32
	groupInvocations    uint32
	groupWidth          uint32
	_                   [46]uint32
	timestampPeriod     float32
	_                   [19]uint32
}

type physicalDeviceVulkan11Properties struct {
	header
	uuid           [16]byte
	_              [17]uint32
	allocationSize uint64
}

type physicalDeviceDriverProperties struct {
	header
	_          uint32
	name, info [256]byte
	_          uint32
}

type physicalDevicePCIBusInfoProperties struct {
	header
	address [4]uint32
}

type queueFamilyProperties struct {
	flags, count, timestampBits uint32
	_                           [3]uint32
}

type physicalDeviceMemoryProperties struct {
	typeCount uint32
	types     [32]struct{ flags, heap uint32 }
	heapCount uint32
	heaps     [16]struct {
		size  uint64
		flags uint32
	}
}

type deviceQueueCreateInfo struct {
	header
	_, family  uint32
	priorities array[float32]
}

type deviceCreateInfo struct {
	header
	_, queueCount uint32
	queues        *deviceQueueCreateInfo
	_, extensions array[*byte]
	_             uintptr
}

type bufferCreateInfo struct {
	header
	_                 uint32
	size              uint64
	usage, concurrent uint32
	families          array[uint32]
}

type memoryRequirements struct {
	size, _  uint64
	typeBits uint32
}

type memoryAllocateInfo struct {
	header
	size      uint64
	typeIndex uint32
}

// maskInfo is both VkExternalMemoryBufferCreateInfo and VkMemoryHostPointerPropertiesEXT.
type maskInfo struct {
	header
	mask uint32
}

type importMemoryHostPointerInfo struct {
	header
	handleType uint32
	pointer    *byte
}

type descriptorSetLayoutBinding struct {
	binding, kind, count, stages uint32
	_                            uintptr
}

type descriptorSetLayoutCreateInfo struct {
	header
	flags, count uint32
	bindings     *descriptorSetLayoutBinding
}

type pushConstantRange struct{ stages, _, size uint32 }

type pipelineLayoutCreateInfo struct {
	header
	_, setCount uint32
	sets        *handle
	constants   array[pushConstantRange]
}

// blobCreateInfo is both VkShaderModuleCreateInfo and VkPipelineCacheCreateInfo.
type blobCreateInfo struct {
	header
	_    uint32
	size uintptr
	data unsafe.Pointer
}

type specializationMapEntry struct {
	id, offset uint32
	size       uintptr
}

type specializationInfo struct {
	entries array[specializationMapEntry]
	size    uintptr
	data    *int32
}

type pipelineShaderStageCreateInfo struct {
	header
	_, stage       uint32
	module         handle
	entry          *byte
	specialization *specializationInfo
}

type computePipelineCreateInfo struct {
	header
	_         uint32
	stage     pipelineShaderStageCreateInfo
	layout, _ handle
	_         int32
}

type commandPoolCreateInfo struct {
	header
	_, family uint32
}

type commandBufferAllocateInfo struct {
	header
	pool     handle
	_, count uint32
}

type commandBufferBeginInfo struct {
	header
	flags uint32
	_     uintptr
}

type fenceCreateInfo struct {
	header
	_ uint32
}

type queryPoolCreateInfo struct {
	header
	_, queryType, count, _ uint32
}

type writeDescriptorSet struct {
	header
	_                             handle
	binding, _, count, descriptor uint32
	_                             uintptr
	buffer                        *Range
	_                             uintptr
}

type memoryBarrier struct {
	header
	from, to uint32
}

type bufferCopy struct{ from, to, size int64 }

type submitInfo struct {
	header
	_        array[handle]
	_        uintptr
	commands array[handle]
	_        array[handle]
}
