package compute

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"winnow/compute/vulkan"
	"winnow/shaders"
)

type pipelineKey struct {
	shader         string
	count          int
	specialization [8]int32
}

// pipeline is a shader that may still be compiling.
type pipeline struct {
	ready    chan struct{}
	compiled vulkan.Pipeline
	err      error
}

// pipelineSet compiles each pipeline once, in the background.
type pipelineSet struct {
	vk   *vulkan.Device
	file *pipelineFile

	mutex sync.Mutex
	byKey map[pipelineKey]*pipeline
}

func (s *pipelineSet) start(shader string, specialization []int) *pipeline {
	key := pipelineKey{shader: shader, count: len(specialization)}
	for i, value := range specialization {
		key.specialization[i] = int32(value)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p := s.byKey[key]
	if p == nil {
		p = &pipeline{ready: make(chan struct{})}
		s.byKey[key] = p
		go s.compile(p, key)
	}
	return p
}

func (s *pipelineSet) compile(p *pipeline, key pipelineKey) {
	defer close(p.ready)
	module, err := shaders.Load(key.shader)
	if err == nil {
		p.compiled, err = s.vk.Compile(module, key.specialization[:key.count])
	}
	if err != nil {
		p.err = fmt.Errorf("%s: %w", key.shader, err)
	}
}

func (s *pipelineSet) startUnspecialized() {
	for _, name := range shaders.Names() {
		if module, err := shaders.Load(name); err == nil && !module.Specialized() {
			s.start(name, nil)
		}
	}
}

func (s *pipelineSet) close() {
	for _, p := range s.byKey {
		if <-p.ready; p.err == nil {
			defer p.compiled.Close()
		}
	}
	if data, err := s.vk.PipelineCache(); err == nil {
		s.file.write(data)
	}
}

// Prepare starts compiling the pipelines that these kernels need, so that their first Run does
// not wait. Only their sizes matter: their buffers may be zero values.
func Prepare(device Device, kernels ...Kernel) {
	if gpu, ok := backEnd(device).(*gpuDevice); ok {
		for _, k := range kernels {
			k.onGPU(gpu.pipelines)
		}
	}
}

func (s *pipelineSet) launch(name string, _ [3]int, _ any, _ []*memory, specialization ...int) {
	s.start(name, specialization)
}

// pipelineFile keeps the driver's pipeline cache between runs, behind a checksum because drivers
// trust what they are given. It only saves time, so its failures are not reported.
type pipelineFile struct {
	path   string // empty to keep nothing
	loaded int
}

func newPipelineFile(folder string, adapter *vulkan.Adapter) *pipelineFile {
	if folder == "" {
		return &pipelineFile{}
	}
	return &pipelineFile{path: filepath.Join(folder, fmt.Sprintf("pipelines-%x.bin", adapter.CacheUUID))}
}

func (f *pipelineFile) read() []byte {
	const overgrown = 64 << 20 // with the shaders of earlier versions
	stored, err := os.ReadFile(f.path)
	if err != nil || len(stored) < sha256.Size || len(stored) > overgrown {
		return nil
	}
	data := stored[sha256.Size:]
	if sum := sha256.Sum256(data); !bytes.Equal(sum[:], stored[:sha256.Size]) {
		return nil
	}
	f.loaded = len(data)
	return data
}

// write need not be atomic: a torn file fails its checksum.
func (f *pipelineFile) write(data []byte) {
	if f.path != "" && len(data) != f.loaded && os.MkdirAll(filepath.Dir(f.path), 0o700) == nil {
		sum := sha256.Sum256(data)
		_ = os.WriteFile(f.path, append(sum[:], data...), 0o600)
	}
}
