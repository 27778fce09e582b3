package compute

// pursuitLaunch holds what shaders/pursuit.glsl declares. A kernel fills in what its shader uses.
type pursuitLaunch struct {
	geometry  *Geometry
	templates Templates
	events    Events
	signal    Signal
}

// constants are the shared sizes, then the shader's own.
func (p pursuitLaunch) constants(own ...int) []int32 {
	g := p.geometry
	return append(words(g.Sites, g.Window, g.WideWindow, g.Length, g.Before, g.LagTicks, g.Reach,
		p.events.Rows, p.events.Columns, p.signal.Stride), words(own...)...)
}

// buffers are the shared bindings, the signal, then the shader's own.
func (p pursuitLaunch) buffers(own ...*memory) []*memory {
	g, t := p.geometry, &p.templates
	return append([]*memory{
		p.events.Counts.memory, p.events.Slots.memory,
		g.SpaceCoupling.memory, g.TimeCoupling.memory, g.Windows.memory, g.Basis.memory, g.Shapes.memory, g.Shifts.memory,
		t.Units.memory, t.Values.memory, t.Candidates.memory, t.CandidateStarts.memory,
		p.signal.memory,
	}, own...)
}

func (p pursuitLaunch) cells() int { return p.events.Rows * p.events.Columns }

// sitesEach specializes shaders/project.glsl.
func sitesEach(sites int) int { return max(ceilDiv(sites, 8), 1) }

func (k Peaks) onGPU(l launcher) {
	p := pursuitLaunch{geometry: k.Geometry, events: k.Events, signal: k.Energy}
	l.launch("peaks", spread(p.cells()), p.constants(k.Lead, k.First, k.End, k.Near, k.Shadow, boolWord(k.Reset)), p.buffers())
}

// Stale events are few and unevenly spread, so they are listed first and then dealt out.
func (k Score) onGPU(l launcher) {
	const counters, groups = 2, 4096
	p := pursuitLaunch{k.Geometry, k.Templates, k.Events, k.Residual}
	var worklist *memory
	var turn int
	if s, running := l.(*gpuStream); running {
		worklist, turn = s.worklist(4 * (counters + p.cells()*CellEvents))
	}
	buffers := p.buffers(worklist)
	l.launch("score_list", spread(p.cells()/8+1), p.constants(turn, floatWord(k.Exclusion)), buffers)
	l.launch("score", [3]int{min(p.cells(), groups), 1, 1}, p.constants(turn), buffers, sitesEach(k.Geometry.Window))
}

func (k Select) onGPU(l launcher) {
	p := pursuitLaunch{geometry: k.Geometry, events: k.Events}
	l.launch("select", spread(ceilDiv(p.cells(), 8)), p.constants(), p.buffers())
}

func (k Subtract) onGPU(l launcher) {
	const overhang = (MaxLength + MaxWander) / CellSamples // rows past the last that a fit can reach
	p := pursuitLaunch{k.Geometry, k.Templates, k.Events, k.Residual}
	l.launch("subtract", spread((k.Events.Rows+overhang)*k.Events.Columns), p.constants(), p.buffers())
}

func (k Collect) onGPU(l launcher) {
	p := pursuitLaunch{geometry: &Geometry{}, events: k.Events}
	l.launch("collect", spread(p.cells()/256+1), p.constants(k.Skip, k.List.Len()), p.buffers(k.List.memory, k.Count.memory))
}

func (k Features) onGPU(l launcher) {
	p := pursuitLaunch{geometry: k.Geometry, templates: k.Templates, signal: k.Residual}
	l.launch("features", spread(k.Count), p.constants(k.Count, k.Sites, k.Components),
		p.buffers(k.Requests.memory, k.Counts.memory, k.Steps.memory), sitesEach(k.Sites))
}
