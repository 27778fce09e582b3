package recording

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"winnow/recording/internal/textfile"
)

var (
	spikeGLXName   = regexp.MustCompile(`^(.*)_(g\d+)_t(\d+|cat)\.(.+)$`)
	spikeGLXSuffix = regexp.MustCompile(`\.(imec\d*\.(ap|lf)|nidq|obx\d*\.obx)$`)
	spikeGLXFolder = regexp.MustCompile(`_g\d+(_imec\d+)?$`)
)

func spikeGLXHeader(file string) string {
	if !looksBare(file) && !hasExtension(file, ".meta", ".cbin", ".ch") {
		return ""
	}
	return companion(file, ".meta")
}

func readSpikeGLX(header string) ([]*segment, error) {
	text, err := textfile.Read(header)
	if err != nil {
		return nil, err
	}
	m := parseMeta(string(text))
	part := describeMeta(m)
	part.Files = []string{header}
	part.nameSpikeGLX(header)
	statedBytes := int64(m.numberOr("fileSizeBytes", -1))
	if m.err != nil {
		part.broken = fmt.Errorf("%s is corrupt, or is not a SpikeGLX header: %w", header, m.err)
	} else {
		part.attachSpikeGLX(header, statedBytes)
	}
	return []*segment{part}, nil
}

// attachSpikeGLX finds the data. statedBytes is negative while they are being recorded.
func (s *segment) attachSpikeGLX(header string, statedBytes int64) {
	stated := statedBytes / int64(2*s.Columns)
	data := cmp.Or(companion(header, ".bin"), companion(header, ".cbin"), companion(header, ".dat"), companion(header, ".raw"))
	if packed := companion(header, ".cbin"); packed != "" && fileSize(data) < statedBytes { // decompressed only in part
		data = packed
	}
	if data == "" {
		s.Samples = max(stated, 0)
		return
	}
	s.broken = s.attachData(data)
	if statedBytes < 0 {
		s.note("%s is unfinished: it is read as far as it goes", filepath.Base(data))
	} else if stated != s.Samples {
		s.note("%s has %d samples, though its header states %d", filepath.Base(data), s.Samples, stated)
	}
}

// nameSpikeGLX makes the gates and triggers of a run the segments of one stream. CatGT's output
// is a run of its own, since it repeats them.
func (s *segment) nameSpikeGLX(header string) {
	name := archiveID.ReplaceAllString(stem(filepath.Base(header)), "")
	fields := spikeGLXName.FindStringSubmatch(name)
	if fields == nil {
		s.signal = strings.TrimPrefix(spikeGLXSuffix.FindString(name), ".")
		s.run = filepath.Join(filepath.Dir(header), spikeGLXSuffix.ReplaceAllString(name, ""))
		return
	}
	run, gate, trigger := fields[1], fields[2], fields[3]
	folder := filepath.Dir(header)
	for range 2 {
		if spikeGLXFolder.MatchString(folder) && strings.Contains(filepath.Base(folder), run+"_"+gate) {
			folder = filepath.Dir(folder)
		}
	}
	if trigger == "cat" {
		run += "_tcat"
	}
	s.run, s.epoch, s.order, s.signal = filepath.Join(folder, run), gate, name, fields[4]
}

// describeMeta leaves any fault in m.err.
func describeMeta(m *meta) *segment {
	part := &segment{Info: Info{Columns: m.counts("nSavedChans", 1)[0], HasGain: true}, stored: int16Type}
	if part.Columns == 0 {
		m.fail("nSavedChans is 0")
	}
	switch {
	case m.values["typeThis"] == "obx":
		part.SampleRate, part.unsortable = m.number("obSampRate"), "it holds the OneBox's auxiliary inputs; open an .ap.bin"
	case m.values["typeThis"] == "nidq" || m.has("niSampRate"):
		part.SampleRate = m.number("niSampRate")
		neural := min(m.counts("snsMnMaXaDw", 4)[0], part.Columns)
		part.Channels = electrodes(neural, 1e6*m.numberOr("niAiRangeMax", 5)/m.numberOr("niMaxInt", 32768)/m.numberOr("niMNGain", 1))
		if neural == 0 {
			part.unsortable = "it holds the NI card's auxiliary inputs; open an .ap.bin"
		}
	default:
		part.SampleRate = m.number("imSampRate")
		part.describeImec(m)
	}
	if !(part.SampleRate > 0) {
		m.fail("its sample rate is %g Hz", part.SampleRate)
	}
	if m.has("firstSample") {
		part.clock = new(int64(m.number("firstSample")))
	}
	return part
}
