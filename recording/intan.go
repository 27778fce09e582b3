package recording

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
)

const intanUVPerBit = 0.195

var (
	intanDataFile = regexp.MustCompile(`^(amplifier|time|auxiliary|supply|(analog|digital)(in|out)|stim|dcamplifier|lowpass|highpass|spike|` +
		`(amp|aux|vdd|board|stim|dc|low|high|spike)-.+)\.dat$`)
	intanStamp = regexp.MustCompile(`_\d{6}_\d{6}$`)
)

func intanHeaderOf(file string) string {
	if intanDataFile.MatchString(filepath.Base(file)) {
		return existing(filepath.Join(filepath.Dir(file), "info.rhd"), filepath.Join(filepath.Dir(file), "info.rhs"))
	}
	return selfDescribing(".rhd", ".rhs")(file)
}

func readIntan(path string) ([]*segment, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	stat, err := file.Stat()
	if err != nil {
		return nil, err
	}
	header, err := parseIntanHeader(bufio.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("%s is corrupt, or is not an Intan file: %w", path, err)
	}
	count := len(header.amplifiers)
	part := &segment{stored: int16Type, Info: Info{
		SampleRate: header.rate, Columns: count, Channels: electrodes(count, intanUVPerBit), HasGain: true, Files: []string{path},
	}}
	folder := filepath.Dir(path)
	switch {
	case count == 0:
		return nil, fmt.Errorf("%s is %w: no amplifier channel is enabled in it", path, ErrNotRecording)
	case stat.Size() > header.bytes || intanStamp.MatchString(stem(path)):
		err = part.attachIntanBlocks(header, file, stat.Size())
	case isFile(filepath.Join(folder, "amplifier.dat")):
		part.run, err = folder, part.attachIntanSignal(header, folder)
	default:
		part.run = folder
		part.attachIntanChannels(header, folder)
	}
	return []*segment{part}, err
}

// attachIntanBlocks is for the layout of one file. The files of a series differ only in their date and time.
func (s *segment) attachIntanBlocks(header *intanHeader, file *os.File, fileBytes int64) error {
	path, dataBytes := file.Name(), fileBytes-header.bytes
	s.run, s.order, s.epoch = intanStamp.ReplaceAllString(stem(path), ""), path, filepath.Base(path)
	s.stored, s.Samples = uint16Type, dataBytes/int64(header.blockBytes)*int64(header.blockFrames)
	if rest := dataBytes % int64(header.blockBytes); rest > 0 {
		s.note("%s ends with a cut-off block of %d bytes, which is left out", filepath.Base(path), rest)
	}
	s.open = func() (frameReader, error) {
		file, err := os.Open(path)
		return &intanBlockReader{file, header}, err
	}
	if s.Samples == 0 {
		return nil
	}
	// A block starts with its timestamps, which count up only if the header gives the right block size.
	var counting [3]bool
	stamps, last := make([]int32, header.blockFrames), s.Samples/int64(header.blockFrames)-1
	for i, block := range []int64{last, last / 2, 0} {
		if err := readAt(file, bytesOf(stamps), header.bytes+block*int64(header.blockBytes)); err != nil {
			return err
		}
		counting[i] = int(stamps[len(stamps)-1]-stamps[0]) == len(stamps)-1
	}
	if counting == [3]bool{false, false, true} {
		return fmt.Errorf("%s is corrupt: its blocks are not of the size that its header's channels make", path)
	}
	s.clock = new(int64(stamps[0]))
	return nil
}

// attachIntanSignal is for the layout of one file per signal type.
func (s *segment) attachIntanSignal(header *intanHeader, folder string) error {
	data := filepath.Join(folder, "amplifier.dat")
	// Only the length of time.dat tells that auxiliary inputs were saved after the amplifiers.
	if frames := fileSize(filepath.Join(folder, "time.dat")) / 4; frames > 0 && !isFile(filepath.Join(folder, "auxiliary.dat")) &&
		int(math.Round(float64(fileSize(data))/float64(2*frames))) == s.Columns+header.auxiliaries {
		s.Columns += header.auxiliaries
	}
	return s.attachFlat(data, 0)
}

// attachIntanChannels is for the layout of one file per channel. A missing file keeps its column,
// so that a probe file still fits.
func (s *segment) attachIntanChannels(header *intanHeader, folder string) {
	planes := make([]plane, s.Columns)
	var missing []int
	shortest, longest := int64(math.MaxInt64), int64(0)
	for i, name := range header.amplifiers {
		file := existing(filepath.Join(folder, filepath.Base("amp-"+name+".dat")))
		if file == "" {
			missing = append(missing, i)
			continue
		}
		frames := fileSize(file) / 2
		planes[i].path, s.Files, shortest, longest = file, append(s.Files, file), min(shortest, frames), max(longest, frames)
	}
	if len(missing) == len(planes) {
		return
	}
	for _, i := range missing {
		s.Channels[i].Disabled = true
		s.note("%d channels have no file and are disabled, the first being amp-%s.dat", len(missing), header.amplifiers[missing[0]])
	}
	if s.Samples = shortest; shortest < longest {
		s.note("the channels' files hold %d to %d samples, and all are read as far as the shortest", shortest, longest)
	}
	s.open = func() (frameReader, error) { return openPlanar(planes, 2) }
}

// intanBlockReader reads blocks that hold timestamps, then a run of samples of each amplifier.
type intanBlockReader struct {
	*os.File
	header *intanHeader
}

func (r *intanBlockReader) ReadFrames(dst []byte, first int64) error {
	h, columns := r.header, len(r.header.amplifiers)
	runBytes, frameBytes := 2*h.blockFrames, 2*columns
	scratch, release := borrow(max(scratchBytes, h.blockBytes))
	defer release()
	block, skip := first/int64(h.blockFrames), int(first%int64(h.blockFrames))
	for len(dst) > 0 {
		blocks := min(len(scratch)/h.blockBytes, (skip+len(dst)/frameBytes+h.blockFrames-1)/h.blockFrames)
		runs := scratch[:(blocks-1)*h.blockBytes+columns*runBytes]
		if err := readAt(r.File, runs, h.bytes+block*int64(h.blockBytes)+int64(4*h.blockFrames)); err != nil {
			return err
		}
		for i := range blocks {
			size := min(len(dst), (h.blockFrames-skip)*frameBytes)
			interleave(dst[:size], runs[i*h.blockBytes+2*skip:], columns, 2, runBytes)
			dst, skip = dst[size:], 0
		}
		block += int64(blocks)
	}
	return nil
}
