package recording

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf16"
)

const (
	rhdMagic = 0xC6912702
	rhsMagic = 0xD69127AC
)

// intanHeader is what an .rhd or .rhs header says of the amplifier's samples.
type intanHeader struct {
	bytes       int64
	rate        float64
	amplifiers  []string // native names, such as A-000
	auxiliaries int
	blockFrames int
	blockBytes  int
}

// intanFields reads a header's fields. After a fault, kept in err, they are all zero.
type intanFields struct {
	source io.Reader
	offset int64
	err    error
}

func (f *intanFields) take(size int) []byte {
	data := make([]byte, size)
	if f.offset += int64(size); f.err == nil {
		if _, err := io.ReadFull(f.source, data); err != nil {
			f.err = errCutHeader
			clear(data)
		}
	}
	return data
}

func (f *intanFields) short() int   { return int(binary.LittleEndian.Uint16(f.take(2))) }
func (f *intanFields) word() uint32 { return binary.LittleEndian.Uint32(f.take(4)) }

func (f *intanFields) text() string {
	const none, longest = math.MaxUint32, 1 << 16
	size := f.word()
	if size != none && size > longest {
		f.err = fmt.Errorf("a string at byte %d claims %d bytes", f.offset, size)
	}
	if size > longest {
		return ""
	}
	return string(utf16.Decode(view[uint16](f.take(int(size)))))
}

func parseIntanHeader(source io.Reader) (*intanHeader, error) {
	f := &intanFields{source: source}
	magic := f.word()
	if magic != rhdMagic && magic != rhsMagic {
		return nil, errors.New("it does not start with Intan's magic number")
	}
	isRHS, version := magic == rhsMagic, f.short()<<16|f.short()
	since := func(major, minor int) bool { return version >= major<<16|minor }
	h := &intanHeader{rate: float64(math.Float32frombits(f.word())), blockFrames: 128}
	if isRHS {
		f.take(60) // filter, impedance and stimulation settings
	} else {
		f.take(36) // filter and impedance settings
	}
	for range 3 {
		f.text() // notes
	}
	var thermometers, amplifierCopies int
	if isRHS {
		amplifierCopies = 1 + min(f.short(), 1) // stimulation, and the DC amplifier if saved
	} else if since(1, 1) {
		thermometers = f.short()
	}
	if isRHS || since(1, 3) {
		f.short() // board mode
	}
	if isRHS || since(2, 0) {
		f.text() // reference channel
	} else {
		h.blockFrames = 60
	}
	enabled := h.readChannels(f, isRHS)
	if f.err == nil && !(h.rate > 0) {
		f.err = fmt.Errorf("its sample rate is %g Hz", h.rate)
	}

	// Each frame has a timestamp of two words. Digital lines share a word per direction.
	frameWords, blockWords := 2+len(h.amplifiers)*(1+amplifierCopies), 0
	if isRHS {
		frameWords += enabled[3] + enabled[4] + min(enabled[5], 1) + min(enabled[6], 1)
	} else {
		frameWords += enabled[3] + min(enabled[4], 1) + min(enabled[5], 1)
		h.auxiliaries, blockWords = enabled[1], enabled[1]*h.blockFrames/4+enabled[2]+thermometers
	}
	h.bytes, h.blockBytes = f.offset, 2*(frameWords*h.blockFrames+blockWords)
	return h, f.err
}

// readChannels notes the amplifiers, and counts the enabled channels of each signal type.
func (h *intanHeader) readChannels(f *intanFields, isRHS bool) (enabled [7]int) {
	listed := 0
	for groups := f.short(); groups > 0 && f.err == nil; groups-- {
		f.text() // name
		f.text() // prefix
		groupEnabled, channels, _ := f.short(), f.short(), f.short()
		for ; groupEnabled != 0 && channels > 0 && f.err == nil; channels-- {
			name, _ := f.text(), f.text()
			f.take(4) // native and custom order
			kind, isEnabled := f.short(), f.short()
			if f.take(20); isRHS { // wiring, trigger and impedance
				f.take(2)
			}
			switch listed++; {
			case listed > MaxColumns:
				f.err = fmt.Errorf("it lists more than %d channels, the limit", MaxColumns)
			case isEnabled == 0:
			case kind >= len(enabled) || isRHS && (kind == 1 || kind == 2) || !isRHS && kind == 6:
				f.err = fmt.Errorf("channel %.20q has the unknown signal type %d", name, kind)
			case kind == 0:
				h.amplifiers = append(h.amplifiers, name)
			default:
				enabled[kind]++
			}
		}
	}
	return enabled
}
