package recording

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
)

// excerpt is pieces from all over a plain file, as stored.
type excerpt struct {
	pieces [][]byte
	starts []int64 // of each, in bytes from the first frame
}

// readExcerpt leaves out pieces that never change, such as padding.
func readExcerpt(path string, offset int64) (*excerpt, error) {
	const pieces, largestPiece, alignment = 16, 128 << 10, 8
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	share := max(fileSize(path)-offset, 0) / pieces &^ (alignment - 1)
	size := min(share, largestPiece)
	random := rand.New(rand.NewPCG(1, 1)) // even steps could keep time with the frames
	e := &excerpt{}
	for i := int64(0); i < pieces && size > alignment; i++ {
		piece, start := make([]byte, size), i*share+random.Int64N(share-size+1)&^(alignment-1)
		if err := readAt(file, piece, offset+start); err != nil {
			return nil, err
		}
		if string(piece[alignment:]) != string(piece[:size-alignment]) {
			e.pieces, e.starts = append(e.pieces, piece), append(e.starts, start)
		}
	}
	return e, nil
}

// check refuses data that contradict their description, or that cannot be read.
func check(rec *reader, parts stream, opt Options) error {
	if err := checkDescription(parts, opt); err != nil {
		return err
	}
	// A look here and there meets most NaN and most corrupt chunks now, not deep into a sort.
	places := int64(16)
	if rec.info.Flat == nil {
		places = 1 // each costs a whole chunk
	}
	frames := min(rec.info.Samples, 256)
	buffer := make([]byte, int(frames)*rec.info.FrameBytes())
	for i := range places {
		if err := rec.ReadFrames(buffer, (rec.info.Samples-frames)*i/max(places-1, 1)); err != nil {
			return err
		}
	}
	return nil
}

// checkDescription examines the plain files that have no header, or that their header does not divide into frames.
func checkDescription(parts stream, opt Options) error {
	const mostFiles = 8
	examined := 0
	for _, part := range parts {
		if part.Flat == nil || part.Format != FormatBinary && part.spareBytes == 0 || examined == mostFiles {
			continue
		}
		examined++
		data, err := readExcerpt(part.Flat.Paths[0], part.Flat.Offset)
		if err != nil {
			return err
		}
		if misread := data.contradiction(part, opt); misread != nil {
			return misread
		}
	}
	return nil
}

func (e *excerpt) contradiction(part *segment, opt Options) *MisreadError {
	misread := &MisreadError{Path: part.Flat.Paths[0], Likely: opt}
	if part.stored.bytes == 2 && e.looksSwapped() {
		misread.reason = "the two bytes of each sample seem to be swapped: the data are big-endian, which is not supported, or --offset is out by one"
		if part.spareBytes%2 == 1 {
			misread.Likely.Offset += part.spareBytes
			misread.reason = fmt.Sprintf("the samples do not seem to start where they are read from: try --offset %d", misread.Likely.Offset)
		}
		return misread
	}
	stored := e.likelyType(part.stored, part.Columns)
	columns := cmp.Or(e.values(stored).likelyColumns(part.Columns), part.Columns)
	seen, given, flags := "", "", ""
	if columns != part.Columns {
		misread.Likely.Channels = columns
		seen, given, flags = fmt.Sprint(columns, " channels"), fmt.Sprint(part.Columns), fmt.Sprint(" --channels ", columns)
	}
	if stored != part.stored {
		misread.Likely.DType, flags = stored.name, flags+" --dtype "+stored.name
		if seen != "" {
			seen, given = seen+" of ", given+" of "
		}
		seen, given = seen+stored.name, given+part.stored.name
	}
	switch {
	case seen == "":
		return nil
	case part.Format != FormatBinary:
		misread.reason = fmt.Sprintf("the data look like %s, not the %s in its header, which may be that of another file", seen, given)
	case columns == 1 && columns != part.Columns:
		misread.reason = fmt.Sprintf("the data do not look like %d interleaved channels, but like one, or one whole channel after another: "+
			"check --channels, or save the matrix as samples by channels in C order", part.Columns)
	default:
		misread.reason = fmt.Sprintf("the data look like %s, not %s: try%s", seen, given, flags)
	}
	return misread
}

// guess fills in the type and channel count that a bare binary seems to have.
func (e *MissingError) guess() {
	data, err := readExcerpt(e.Path, e.Guess.Offset)
	if err != nil {
		return
	}
	stored, _ := e.Guess.dtype()
	if likely := data.likelyType(stored, e.Guess.Channels); likely != stored && e.Guess.DType == "" {
		stored, e.Guess.DType = likely, likely.name
	}
	if e.Guess.Channels == 0 {
		e.Guess.Channels = data.values(stored).likelyColumns(0)
	}
}

// noteMisread tells in a description what Open would refuse.
func (i *Info) noteMisread(parts stream, opt Options) {
	if misread, found := errors.AsType[*MisreadError](checkDescription(parts, opt)); found {
		i.note("%s", misread.reason)
	}
}
