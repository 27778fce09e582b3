package vulkan

import (
	"errors"
	"testing"
	"unsafe"
)

// The expected values are sizeof and offsetof from vulkan_core.h on a 64-bit platform.
func TestStructsMatchC(t *testing.T) {
	var limits physicalDeviceLimits
	for i, c := range [][2]uintptr{
		{unsafe.Sizeof(applicationInfo{}), 48},
		{unsafe.Sizeof(instanceCreateInfo{}), 64},
		{unsafe.Sizeof(debugUtilsMessengerCreateInfo{}), 48},
		{unsafe.Offsetof(debugUtilsMessengerCallbackData{}.message), 40},
		{unsafe.Sizeof(extensionProperties{}), 260},
		{unsafe.Sizeof(physicalDeviceProperties2{}), 840},
		{unsafe.Sizeof(limits), 504},
		{unsafe.Offsetof(limits.storageBufferRange), 28},
		{unsafe.Offsetof(limits.stageStorageBuffers), 76},
		{unsafe.Offsetof(limits.sharedMemorySize), 216},
		{unsafe.Offsetof(limits.timestampPeriod), 424},
		{unsafe.Sizeof(physicalDeviceVulkan11Properties{}), 112},
		{unsafe.Offsetof(physicalDeviceVulkan11Properties{}.allocationSize), 104},
		{unsafe.Sizeof(physicalDeviceDriverProperties{}), 536},
		{unsafe.Sizeof(physicalDevicePCIBusInfoProperties{}), 32},
		{unsafe.Sizeof(queueFamilyProperties{}), 24},
		{unsafe.Sizeof(physicalDeviceMemoryProperties{}), 520},
		{unsafe.Sizeof(deviceQueueCreateInfo{}), 40},
		{unsafe.Sizeof(deviceCreateInfo{}), 72},
		{unsafe.Sizeof(bufferCreateInfo{}), 56},
		{unsafe.Sizeof(memoryRequirements{}), 24},
		{unsafe.Sizeof(memoryAllocateInfo{}), 32},
		{unsafe.Sizeof(maskInfo{}), 24},
		{unsafe.Sizeof(importMemoryHostPointerInfo{}), 32},
		{unsafe.Sizeof(descriptorSetLayoutBinding{}), 24},
		{unsafe.Sizeof(descriptorSetLayoutCreateInfo{}), 32},
		{unsafe.Sizeof(pipelineLayoutCreateInfo{}), 48},
		{unsafe.Sizeof(blobCreateInfo{}), 40},
		{unsafe.Sizeof(specializationInfo{}), 32},
		{unsafe.Sizeof(computePipelineCreateInfo{}), 96},
		{unsafe.Sizeof(commandPoolCreateInfo{}), 24},
		{unsafe.Sizeof(commandBufferAllocateInfo{}), 32},
		{unsafe.Sizeof(commandBufferBeginInfo{}), 32},
		{unsafe.Sizeof(fenceCreateInfo{}), 24},
		{unsafe.Sizeof(queryPoolCreateInfo{}), 32},
		{unsafe.Sizeof(writeDescriptorSet{}), 64},
		{unsafe.Sizeof(memoryBarrier{}), 24},
		{unsafe.Sizeof(submitInfo{}), 72},
	} {
		if c[0] != c[1] {
			t.Errorf("row %d: %d bytes in Go, %d in C", i, c[0], c[1])
		}
	}
}

func TestResultsBecomeErrors(t *testing.T) {
	for code, want := range map[int32]error{0: nil, 5: nil, -1: ErrOutOfMemory, -2: ErrOutOfMemory, -4: ErrDeviceLost, -13: ErrDeviceLost, -9: ErrNoDriver} {
		const junk = 0xabcd << 32 // the upper half of the register is undefined
		if err := check("trying", junk|uintptr(uint32(code))); !errors.Is(err, want) {
			t.Errorf("result %d gave %v, want %v", code, err, want)
		}
	}
}

func TestMemoryTypeChoice(t *testing.T) {
	const coherent = memoryHostVisible | memoryHostCoherent
	card := physicalDeviceMemoryProperties{typeCount: 6}
	for i, flags := range []uint32{
		0, memoryDeviceLocal, coherent, memoryHostVisible | memoryHostCached, coherent | memoryHostCached, coherent | memoryDeviceLocal,
	} {
		card.types[i].flags = flags
	}
	for _, c := range []struct {
		allowed uint32
		onHost  bool
		want    uint32
	}{{0b111111, false, 1}, {0b111101, false, 5}, {0b111111, true, 4}, {0b101111, true, 2}} {
		if got, _ := card.choose(c.allowed, c.onHost); got != c.want {
			t.Errorf("choose(%06b, %v) = %d, want %d", c.allowed, c.onHost, got, c.want)
		}
	}
}
