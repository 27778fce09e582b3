package compute

import (
	"encoding/binary"
	"fmt"
	"time"

	"winnow/compute/vulkan"
)

const (
	// batchCommands bounds one submission, which a desktop's watchdog times as a whole.
	batchCommands = 512
	// uploadBytes is the size from which a push repays a submission of its own.
	uploadBytes = 1 << 20
)

// gpuStream collects commands and submits them when asked to wait. It orders its uploads and
// kernels by waiting on the host, not with semaphores, so a queue never stalls the other streams
// that share it.
type gpuStream struct {
	device       *gpuDevice
	work, copier *vulkan.Commands
	err          error
	listed       *memory // see worklist
	listedBytes  int
	turn         int

	// The batch so far.
	uploads   []gpuCommand // run first, on the transfer engine
	commands  []gpuCommand
	constants []byte
	bindings  []vulkan.Range
	used      map[*gpuBuffer]bool
}

// gpuCommand is a dispatch if it has a pipeline, and otherwise a copy.
type gpuCommand struct {
	name string

	pipeline  *pipeline
	groups    [3]int
	constants []byte
	bindings  []vulkan.Range

	to, from vulkan.Range
	bytes    int64
}

func (d *gpuDevice) NewStream() Stream {
	s := &gpuStream{device: d, used: map[*gpuBuffer]bool{}}
	stamps := 0
	if d.timings != nil {
		stamps = batchCommands + 1
	}
	if s.work, s.err = d.vk.NewCommands(vulkan.Compute, stamps); s.err == nil {
		s.copier, s.err = d.vk.NewCommands(vulkan.Transfer, 0)
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.streams[s] = true
	return s
}

func (s *gpuStream) Close() {
	d := s.device
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.streams[s] {
		delete(d.streams, s)
		s.release()
	}
}

func (s *gpuStream) release() {
	for _, c := range []*vulkan.Commands{s.work, s.copier} {
		if c != nil {
			c.Close()
		}
	}
	if s.listed != nil {
		s.listed.free()
	}
}

// worklist is working memory of at least that size for shaders/worklist.glsl, and whose turn it is.
func (s *gpuStream) worklist(bytes int) (list *memory, turn int) {
	if s.err == nil && bytes > s.listedBytes {
		if s.listed != nil {
			s.flush()
			s.listed.free()
		}
		if s.listed, s.listedBytes = nil, bytes; s.err == nil {
			s.listed, s.err = s.device.allocate(bytes, false)
		}
	}
	s.turn ^= 1
	return s.listed, s.turn
}

func (s *gpuStream) Run(k Kernel) { k.onGPU(s) }

func (s *gpuStream) Wait() error {
	s.flush()
	return gpuError(s.err)
}

func (s *gpuStream) launch(name string, groups [3]int, constants any, buffers []*memory, specialization ...int) {
	if s.err != nil || min(groups[0], groups[1], groups[2]) <= 0 {
		return
	}
	for axis, limit := range s.device.vk.MaxGroups {
		if groups[axis] > int(limit) {
			s.err = fmt.Errorf("%s: %v workgroups, where the device allows %v", name, groups, s.device.vk.MaxGroups)
			return
		}
	}
	firstByte, firstBinding := len(s.constants), len(s.bindings)
	var err error
	s.constants, err = binary.Append(s.constants, binary.NativeEndian, constants)
	if err != nil || len(s.constants)-firstByte > vulkan.MaxConstantBytes || len(buffers) > vulkan.MaxBindings {
		panic(fmt.Sprintf("compute: %s cannot take constants %T and %d buffers", name, constants, len(buffers)))
	}
	for _, m := range buffers {
		if m == nil || m.device == nil {
			m = s.device.absent
		}
		s.bindings = append(s.bindings, s.use(m).local)
	}
	s.queue(gpuCommand{
		name: name, pipeline: s.device.pipelines.start(name, specialization), groups: groups,
		constants: s.constants[firstByte:], bindings: s.bindings[firstBinding:],
	})
}

func (s *gpuStream) push(to, from *memory, bytes int) {
	if !s.mayCopy(from, bytes) {
		return
	}
	if to != from {
		s.device.zeroing.remove(to.device.(*gpuBuffer))
	}
	independent := !s.used[to.device.(*gpuBuffer)]
	command := gpuCommand{name: "push", to: s.use(to).local, from: from.device.(*gpuBuffer).pinned, bytes: int64(bytes)}
	if independent && bytes >= uploadBytes {
		s.uploads = append(s.uploads, command)
	} else {
		s.queue(command)
	}
}

func (s *gpuStream) pull(m *memory, bytes int) {
	if s.mayCopy(m, bytes) {
		b := s.use(m)
		s.queue(gpuCommand{name: "pull", to: b.pinned, from: b.local, bytes: int64(bytes)})
	}
}

func (s *gpuStream) mayCopy(m *memory, bytes int) bool {
	if s.err != nil || bytes == 0 {
		return false
	}
	if bytes > len(m.host) {
		panic(fmt.Sprintf("compute: a copy of %d bytes, where the buffer shares %d", bytes, len(m.host)))
	}
	return true
}

func (s *gpuStream) use(m *memory) *gpuBuffer {
	b := m.device.(*gpuBuffer)
	s.used[b] = true
	return b
}

func (s *gpuStream) queue(command gpuCommand) {
	if s.commands = append(s.commands, command); len(s.commands) == batchCommands {
		s.flush()
	}
}

func (s *gpuStream) flush() {
	for b := range s.used {
		if s.err == nil {
			s.err = s.device.zeroing.ensure(b)
		}
	}
	if s.err == nil && len(s.uploads) > 0 {
		start := time.Now()
		s.err = submit(s.copier, s.uploads)
		s.device.timings.add("upload", time.Since(start))
	}
	if s.err == nil && len(s.commands) > 0 {
		if s.err = submit(s.work, s.commands); s.err == nil {
			s.err = s.collectTimings()
		}
	}
	s.uploads, s.commands, s.constants, s.bindings = s.uploads[:0], s.commands[:0], s.constants[:0], s.bindings[:0]
	clear(s.used)
}

func submit(recorder *vulkan.Commands, commands []gpuCommand) error {
	if err := recorder.Begin(); err != nil {
		return err
	}
	recorder.Stamp()
	for i := range commands {
		if c := &commands[i]; c.pipeline == nil {
			recorder.Copy(c.to, c.from, c.bytes)
		} else {
			if <-c.pipeline.ready; c.pipeline.err != nil {
				return c.pipeline.err
			}
			recorder.Dispatch(c.pipeline.compiled, c.groups, c.constants, c.bindings)
		}
		recorder.Stamp()
	}
	return recorder.Run()
}

func (s *gpuStream) collectTimings() error {
	intervals, err := s.work.Intervals()
	for i, interval := range intervals {
		s.device.timings.add(s.commands[i].name, interval)
	}
	return err
}
