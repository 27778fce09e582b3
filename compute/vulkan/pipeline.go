package vulkan

import "unsafe"

// Pipeline is a compiled shader.
type Pipeline struct {
	device *Device
	handle handle
}

// createLayoutAndCache makes the layout that all pipelines share: MaxBindings storage buffers,
// pushed with each dispatch, and the push constants.
func (d *Device) createLayoutAndCache(cache []byte) error {
	const pushed = 0x1
	var bindings [MaxBindings]descriptorSetLayoutBinding
	for i := range bindings {
		bindings[i] = descriptorSetLayoutBinding{binding: uint32(i), kind: descriptorStorageBuffer, count: 1, stages: shaderStageCompute}
	}
	if err := create(d, "the descriptor layout", d.vk.CreateDescriptorSetLayout, &descriptorSetLayoutCreateInfo{
		header: header{kind: typeDescriptorSetLayout}, flags: pushed, count: MaxBindings, bindings: &bindings[0],
	}, &d.setLayout); err != nil {
		return err
	}
	if err := create(d, "the pipeline layout", d.vk.CreatePipelineLayout, &pipelineLayoutCreateInfo{
		header: header{kind: typePipelineLayout}, setCount: 1, sets: &d.setLayout,
		constants: arrayOf(pushConstantRange{stages: shaderStageCompute, size: MaxConstantBytes}),
	}, &d.layout); err != nil {
		return err
	}
	return create(d, "the pipeline cache", d.vk.CreatePipelineCache, &blobCreateInfo{
		header: header{kind: typePipelineCache}, size: uintptr(len(cache)), data: unsafe.Pointer(unsafe.SliceData(cache)),
	}, &d.cache)
}

// Compile makes a pipeline of SPIR-V, with specialization constants 0, 1, ….
func (d *Device) Compile(code []uint32, specialization []int32) (Pipeline, error) {
	var module handle
	if err := create(d, "a shader", d.vk.CreateShaderModule, &blobCreateInfo{
		header: header{kind: typeShaderModule}, size: uintptr(4 * len(code)), data: unsafe.Pointer(&code[0]),
	}, &module); err != nil {
		return Pipeline{}, err
	}
	defer d.vk.DestroyShaderModule.call(d.handle, module, 0)

	entries := make([]specializationMapEntry, len(specialization))
	for i := range entries {
		entries[i] = specializationMapEntry{id: uint32(i), offset: uint32(4 * i), size: 4}
	}
	info := computePipelineCreateInfo{
		header: header{kind: typeComputePipeline},
		stage: pipelineShaderStageCreateInfo{
			header: header{kind: typePipelineShaderStage}, stage: shaderStageCompute, module: module, entry: cString("main"),
			specialization: &specializationInfo{arrayOf(entries...), uintptr(4 * len(entries)), unsafe.SliceData(specialization)},
		},
		layout: d.layout,
	}
	p := Pipeline{device: d}
	err := check("compiling a shader", d.vk.CreateComputePipelines.call(
		d.handle, d.cache, 1, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&p.handle))))
	return p, err
}

// Close destroys the pipeline.
func (p Pipeline) Close() { p.device.vk.DestroyPipeline.call(p.device.handle, p.handle, 0) }

// PipelineCache is the driver's record of what it has compiled, for a later Open.
func (d *Device) PipelineCache() ([]byte, error) {
	var size uintptr
	read := func(into *byte) error {
		return check("reading the pipeline cache", d.vk.GetPipelineCacheData.call(
			d.handle, d.cache, uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(into))))
	}
	if err := read(nil); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	err := read(unsafe.SliceData(data))
	return data[:size], err
}
