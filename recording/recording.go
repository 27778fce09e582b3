// Package recording reads extracellular recordings and probe files behind one interface.
// It never writes to a recording.
package recording

// SampleType is the encoding in which a Recording delivers its values, little-endian.
// Readers convert other stored types to one of these.
type SampleType int

// The sample types that readers deliver.
const (
	Int16 SampleType = iota
	Float32
)

// Bytes is the size of one value.
func (t SampleType) Bytes() int {
	if t == Float32 {
		return 4
	}
	return 2
}

// Channel is one electrode.
type Channel struct {
	Column       int     // place in a frame
	X, Y         float64 // µm, Y along the shank; a placeholder layout unless Info.HasGeometry
	Shank        int     // channels on different shanks (or tetrodes) never see the same spike
	UVPerBit     float64 // 1 unless Info.HasGain
	DelaySamples float64 // how late its ADC samples, in [0, 1)
	Disabled     bool    // a reference or switched-off site, never sorted
}

// Info describes a recording.
type Info struct {
	Format      string
	SampleRate  float64 // Hz
	Samples     int64   // frames, all segments together
	Columns     int     // values in a frame, with sync and other non-electrode words
	Type        SampleType
	Channels    []Channel // electrodes, in file order
	Segments    []int64   // first frame of each segment, starting with 0
	HasGeometry bool
	HasGain     bool

	Stream string   // name of the stream, where the format has named ones
	Files  []string // absolute path of every header and data file in use
	Flat   *Flat    // nil unless the data are plain interleaved files
	Notes  []string // assumptions and oddities that the user should hear of
}

// Flat says how another program, such as phy, can read the data as they lie on disk.
type Flat struct {
	Paths   []string // one per segment
	DType   string   // numpy's name of the stored type
	Offset  int64    // bytes before the first frame
	Columns int
}

// FrameBytes is the size of one delivered frame.
func (i *Info) FrameBytes() int { return i.Columns * i.Type.Bytes() }

// Seconds is the duration.
func (i *Info) Seconds() float64 { return float64(i.Samples) / i.SampleRate }

// Recording is an open recording. Its methods are safe for concurrent use.
type Recording interface {
	Info() *Info
	// ReadFrames fills dst, a whole number of interleaved frames, starting at frame first.
	ReadFrames(dst []byte, first int64) error
	Close() error
}
