package recording

import (
	"path/filepath"
	"regexp"

	"winnow/recording/probe"
)

// namedLFP matches the names that acquisition programs give to a band without spikes.
var namedLFP = regexp.MustCompile(`(?i)\.(lf\.bin|lfp|eeg)$`)

// describeBinary describes a file without a header from the options, and sets opt.Channels.
func describeBinary(path string, opt *Options) (*segment, error) {
	stored, _ := opt.dtype()
	if opt.Channels == 0 && opt.Probe != "" {
		layout, err := probe.Load(opt.Probe, 0)
		if err != nil {
			return nil, err
		}
		opt.Channels = max(layout.Columns(), layout.StatedColumns)
	}
	missing := &MissingError{Path: path, Guess: *opt}
	if opt.Rate == 0 {
		missing.Flags = append(missing.Flags, "--rate")
	}
	if opt.Channels == 0 {
		missing.Flags = append(missing.Flags, "--channels")
	}
	if missing.Flags != nil {
		missing.guess()
		return nil, missing
	}
	part := &segment{Info: Info{Format: FormatBinary, Columns: opt.Channels}, stored: stored}
	if err := part.attachFlat(path, opt.Offset); err != nil {
		return nil, err
	}
	if namedLFP.MatchString(path) && !opt.Trust {
		part.unsortable = "its name says that it is an LFP band (--trust sorts it all the same)"
	}
	if rest := part.spareBytes; rest > 0 && opt.Offset == 0 {
		part.Notes = nil
		part.note("%s has %d bytes more than whole frames: they are left out as a cut-off last frame; if they are a header, give --offset %d",
			filepath.Base(path), rest, rest)
	}
	part.Channels = electrodes(part.Columns, 1)
	return part, nil
}
