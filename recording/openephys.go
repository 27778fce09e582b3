package recording

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"winnow/recording/internal/textfile"
)

const openEphysStructure = "structure.oebin"

var (
	openEphysExperiment = regexp.MustCompile(`^experiment(\d+)$`)
	notElectrodeName    = regexp.MustCompile(`(?i)(^|[_ -])((ADC|AUX|TTL)[ _-]?\d*|(AI|DI)\d+|SYNC)$`)
)

// oebinStream is one entry of "continuous" in structure.oebin.
type oebinStream struct {
	Folder     string  `json:"folder_name"`
	Name       string  `json:"stream_name"` // from version 0.6
	SampleRate float64 `json:"sample_rate"`
	SourceID   int     `json:"source_processor_id"`
	SubIndex   int     `json:"source_processor_sub_idx"` // up to version 0.5
	RecorderID int     `json:"recorded_processor_id"`
	Columns    int     `json:"num_channels"`
	Channels   []oebinChannel
}

type oebinChannel struct {
	Name     string  `json:"channel_name"`
	History  string  `json:"history"`
	BitVolts float64 `json:"bit_volts"` // µV on an electrode
	Type     int     `json:"type"`      // from version 1.0; 0 is an electrode
	Metadata []struct {
		Name  string
		Value any
	} `json:"channel_metadata"`
}

func openEphysHeader(file string) string {
	if hasExtension(file, ".dat", ".cbin", ".ch") && stem(filepath.Base(file)) == "continuous" {
		return existing(filepath.Join(file, "..", "..", "..", openEphysStructure))
	}
	return selfDescribing(".oebin")(file)
}

// readOpenEphys makes the recordings of all experiments of a record node the segments of its streams.
func readOpenEphys(header string) ([]*segment, error) {
	var structure struct{ Continuous []oebinStream }
	if err := textfile.ReadJSON(header, &structure); err != nil {
		return nil, err
	}
	folder := filepath.Dir(header)
	node, experiment := folder, filepath.Base(filepath.Dir(folder))
	if openEphysExperiment.MatchString(experiment) {
		node = filepath.Join(folder, "..", "..")
	}
	settingsFile := findOpenEphysSettings(node, experiment)
	settings, settingsErr := readOpenEphysSettings(settingsFile)
	var segments []*segment
	for _, listed := range structure.Continuous {
		name := strings.Trim(listed.Folder, `/\`)
		part := &segment{stored: int16Type, run: node, signal: name, epoch: experiment, order: folder, Info: Info{
			SampleRate: listed.SampleRate, Columns: len(listed.Channels), HasGain: true, Files: []string{header},
		}}
		segments = append(segments, part)
		if !filepath.IsLocal(name) || part.Columns == 0 || part.Columns > MaxColumns || cmp.Or(listed.Columns, part.Columns) != part.Columns {
			part.broken = fmt.Errorf("%s is corrupt: the stream in folder %.80q claims %d channels and lists %d (the limit is %d)",
				header, name, listed.Columns, part.Columns, MaxColumns)
			continue
		}
		for column, channel := range listed.Channels {
			if channel.Type == 0 && !notElectrodeName.MatchString(channel.Name) {
				part.Channels = append(part.Channels, Channel{Column: column, UVPerBit: channel.BitVolts})
			}
		}
		if settingsErr != nil {
			part.adopt(settingsFile, nil, settingsErr)
		} else if source := settings.probeOf(&listed); source != nil && len(part.Channels) > 0 {
			part.placeOnNeuropixels(&listed, settings, source, settingsFile)
		}
		data := filepath.Join(folder, "continuous", name, "continuous")
		if data = existing(data+".dat", data+".cbin"); data != "" {
			part.broken = part.attachData(data)
		}
	}
	return segments, nil
}

// findOpenEphysSettings gives the settings of an experiment, else those of the first, or is empty.
func findOpenEphysSettings(node, experiment string) string {
	own := "settings_" + strings.TrimPrefix(experiment, "experiment") + ".xml"
	return existing(filepath.Join(node, own), filepath.Join(node, "settings.xml"))
}
