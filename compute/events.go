package compute

// Matching pursuit works on events: peaks of the residual, each of which may come to hold the
// fit of one template. A round is Score, Select, Subtract, and never lowers the total gain by
// more than weakly coupled events disturb each other.

// Sizes that the pursuit kernels share with their shaders.
const (
	Components       = 16 // temporal components per site of a template
	ScoredComponents = 8  // the leading ones, which decide between templates
	Lags             = 9  // times tried around an event, Geometry.LagTicks apart
	Ticks            = 16 // steps of time within a sample

	CellSamples = 64 // events are kept in cells of this many samples,
	CellSites   = 16 // this many sites,
	CellEvents  = 16 // and at most this many events

	MaxWindow     = 32  // sites scored
	MaxWideWindow = 64  // sites of a template
	MaxLength     = 192 // samples of a template
	MaxWander     = 8   // samples by which a fit may leave its event
	NoUnit        = -1
)

// Geometry is what the pursuit kernels know of the probe and of time.
type Geometry struct {
	Sites      int
	Window     int // at most Sites
	WideWindow int // at most Sites
	Length     int // a multiple of 16
	Before     int // samples of a waveform ahead of its time; Length − Before is at most 128
	LagTicks   int
	Reach      int // sites to either side that an event is coupled to, at most 32

	Windows Buffer[int32]   // per site, the first of the Window sites scored around it
	Basis   Buffer[float32] // Ticks × Length × Components: the components, delayed by that many ticks
	Shapes  Buffer[float32] // Ticks × Components × Length: the same, transposed
	// Shifts is Components × Lags × ScoredComponents. It maps components taken at one time to
	// those taken (lag − Lags/2) × LagTicks later.
	Shifts Buffer[float32]
	// The product of these is about the squared correlation of two spikes that far apart.
	SpaceCoupling Buffer[float32] // Sites × (2×Reach + 1), by site and offset + Reach; 0 off the probe
	TimeCoupling  Buffer[float32] // CellSamples, by distance in samples
}

// Unit is a template's place and prior.
type Unit struct {
	First              int32   // its first site
	Penalty            float32 // taken off every gain
	MinScale, MaxScale float32
	Stiffness          float32 // 1 / variance of the scale about 1
}

// Templates are the units to match.
type Templates struct {
	Units           Buffer[Unit]
	Values          Buffer[float32] // units × WideWindow × Components
	Candidates      Buffer[int32]   // the units tried at site s are Candidates[CandidateStarts[s]:CandidateStarts[s+1]]
	CandidateStarts Buffer[int32]
}

// Fit is a template placed in time.
type Fit struct {
	Unit  int32 // or NoUnit
	Tick  int32
	Scale float32
	Gain  float32 // energy explained, less the prior's cost
}

// Event is 64 bytes.
type Event struct {
	Sample, Site int32   // of the peak; they decide its cell
	Tick         int32   // the peak's interpolated time
	Strength     float32 // the peak's energy over the threshold

	Fit Fit // what is subtracted from the residual
	// Other is the fit that Score proposes; once Select has accepted it, the one that it replaced.
	Other       Fit
	Improvement float32 // the proposal's gain over Fit's; 0 for no proposal
	Accepted    int32   // 1 from Select to the next Score
	Stale       int32   // 1 when the residual around it has changed since it was scored
	_           int32
}

// Events is the grid of cells over a batch, time-major.
type Events struct {
	Rows, Columns int           // cells along time and across sites
	Counts        Buffer[int32] // per cell
	Slots         Buffer[Event] // cells × CellEvents
}

// each visits every event with its slot number.
func (e Events) each(visit func(slot int, event *Event)) {
	slots := e.Slots.Host()
	for cell, count := range e.Counts.Host()[:e.Rows*e.Columns] {
		for slot := cell * CellEvents; slot < cell*CellEvents+int(count); slot++ {
			visit(slot, &slots[slot])
		}
	}
}

// eachCoupled visits the other events within reach of one, with their coupling to it.
func (e Events) eachCoupled(g *Geometry, own int, visit func(slot int, other *Event, coupling float32)) {
	slots, counts, inTime := e.Slots.Host(), e.Counts.Host(), g.TimeCoupling.Host()
	sample, site := int(slots[own].Sample), int(slots[own].Site)
	inSpace := g.SpaceCoupling.Host()[site*(2*g.Reach+1):][:2*g.Reach+1]
	for row := max(sample/CellSamples-1, 0); row <= min(sample/CellSamples+1, e.Rows-1); row++ {
		for column := max(site-g.Reach, 0) / CellSites; column <= min((site+g.Reach)/CellSites, e.Columns-1); column++ {
			cell := row*e.Columns + column
			for slot := cell * CellEvents; slot < cell*CellEvents+int(counts[cell]); slot++ {
				other := &slots[slot]
				apart, offset := max(int(other.Sample)-sample, sample-int(other.Sample)), int(other.Site)-site+g.Reach
				if slot != own && apart < len(inTime) && uint(offset) < uint(len(inSpace)) {
					visit(slot, other, inTime[apart]*inSpace[offset])
				}
			}
		}
	}
}

// Collect sets Count[0] to the number of events, and lists them in slot order, from the Skip-th
// on and as far as List has room.
type Collect struct {
	Events Events
	Skip   int
	List   Buffer[Event]
	Count  Buffer[int32]
}

func (k Collect) onCPU(*scratch) {
	list, n := k.List.Host(), 0
	k.Events.each(func(_ int, event *Event) {
		if n >= k.Skip && n-k.Skip < len(list) {
			list[n-k.Skip] = *event
		}
		n++
	})
	k.Count.Host()[0] = int32(n)
}
