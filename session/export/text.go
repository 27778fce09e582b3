package export

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"runtime"
	"slices"
	"strconv"

	"winnow/session"
	"winnow/session/table"
	"winnow/sorting/numeric"
)

// UnitsCSV writes a row for each unit, with every column.
func UnitsCSV(w io.Writer, units []*session.Unit) error {
	return table.Write(w, ',', session.Columns, units)
}

// HistoryJSON writes every edit, oldest first, the undone ones too.
func HistoryJSON(w io.Writer, s *session.Snapshot) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(s.History())
}

// SpikesCSV writes a row for each spike, by time. Of a recording in several segments it also gives the
// segment, and the sample within it.
func SpikesCSV(ctx context.Context, w io.Writer, opened *session.Session) error {
	const blockSpikes = 1 << 14
	s := opened.Snapshot()
	if s.Provisional {
		return session.ErrProvisional
	}
	set := s.Sorting.Set
	amplitude := "amplitude_uv"
	if !set.Space.HasGain {
		amplitude = "amplitude"
	}
	header := "time_s,sample,unit," + amplitude + ",x_um,y_um"
	var segments []int64
	if info := opened.Plan().Recording.Info; info != nil && len(info.Segments) > 1 {
		segments, header = info.Segments, header+",segment,segment_sample"
	}
	if _, err := io.WriteString(w, header+"\n"); err != nil {
		return err
	}
	indices, units := s.Assignment()
	blocks := make([][]byte, 2*runtime.GOMAXPROCS(0))
	for first := 0; first < len(indices); first += len(blocks) * blockSpikes {
		numeric.Parallel(len(blocks), func(n int) {
			text := blocks[n][:0]
			for i := first + n*blockSpikes; i < min(first+(n+1)*blockSpikes, len(indices)); i++ {
				spike := &set.Spikes[indices[i]]
				text = appendFixed(text, float64(spike.Time)/set.Space.SampleRate, 6)
				text = strconv.AppendInt(append(text, ','), spike.Time, 10)
				text = strconv.AppendInt(append(text, ','), int64(units[i]), 10)
				if text = append(text, ','); set.Space.HasGain {
					text = appendFixed(text, float64(spike.Amplitude), 2)
				} else if !math.IsNaN(float64(spike.Amplitude)) { // in unknown units, perhaps volts
					text = strconv.AppendFloat(text, float64(spike.Amplitude), 'g', 5, 32)
				}
				text = appendFixed(append(text, ','), float64(spike.X), 1)
				text = appendFixed(append(text, ','), float64(spike.Y), 1)
				if segments != nil {
					next, _ := slices.BinarySearch(segments, spike.Time+1)
					text = strconv.AppendInt(append(text, ','), int64(next-1), 10)
					text = strconv.AppendInt(append(text, ','), spike.Time-segments[next-1], 10)
				}
				text = append(text, '\n')
			}
			blocks[n] = text
		})
		for _, text := range blocks {
			if _, err := w.Write(text); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// appendFixed is several times faster than strconv's 'f' format. It leaves out what is not a number of a sane size.
func appendFixed(text []byte, value float64, decimals int) []byte {
	scale := math.Pow10(decimals)
	scaled := math.Round(math.Abs(value) * scale)
	if !(scaled < 1e18) {
		return text
	}
	if value < 0 && scaled > 0 {
		text = append(text, '-')
	}
	text = strconv.AppendInt(text, int64(scaled)/int64(scale), 10)
	point := len(text)
	// Adding the scale keeps the fraction's leading zeros, behind a 1 that becomes the point.
	text = strconv.AppendInt(text, int64(scaled)%int64(scale)+int64(scale), 10)
	text[point] = '.'
	return text
}
