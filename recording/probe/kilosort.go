package probe

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"winnow/recording/hdf5"
)

// channelMap is Kilosort's description of a probe: parallel vectors, the last two optional.
type channelMap struct {
	Channels  numbers `json:"chanMap"`
	X         numbers `json:"xc"`
	Y         numbers `json:"yc"`
	Shanks    numbers `json:"kcoords"`
	connected []float64
}

func (m *channelMap) probe(firstChannel int) (*Probe, error) {
	count := len(m.Channels)
	switch {
	case count == 0 || len(m.X) == 0 || len(m.Y) == 0:
		return nil, errors.New("it lacks chanMap, or the x or y coordinates")
	case len(m.X) != count || len(m.Y) != count:
		return nil, fmt.Errorf("chanMap has %d entries, but there are %d x and %d y coordinates", count, len(m.X), len(m.Y))
	case len(m.Shanks) != 0 && len(m.Shanks) != count || len(m.connected) != 0 && len(m.connected) != count:
		return nil, fmt.Errorf("chanMap has %d entries, but kcoords has %d and connected %d", count, len(m.Shanks), len(m.connected))
	case firstChannel == 1 && slices.Contains(m.Channels, 0):
		return nil, errors.New("chanMap holds a 0, but counts from 1 in a .mat file")
	}
	layout := &Probe{Sites: make([]Site, count)}
	labels := make([]string, count)
	for i := range layout.Sites {
		channel, err := channelNumber(m.Channels[i])
		if err != nil {
			return nil, err
		}
		site := Site{Column: channel - firstChannel, X: m.X[i], Y: m.Y[i], Disabled: len(m.connected) > 0 && m.connected[i] == 0}
		if site.Disabled && math.IsNaN(site.X+site.Y) { // as Kilosort's own example marks dead channels
			site.X, site.Y = 0, 0
		}
		if layout.Sites[i] = site; len(m.Shanks) > 0 {
			labels[i] = fmt.Sprint(m.Shanks[i])
		}
	}
	for i, shank := range NumberShanks(labels) {
		layout.Sites[i].Shank = shank
	}
	return layout, nil
}

func parseKilosortJSON(text []byte) (*Probe, error) {
	var vectors channelMap
	if err := json.Unmarshal(text, &vectors); err != nil {
		return nil, fmt.Errorf("not valid Kilosort JSON: %w", err)
	}
	return vectors.probe(0)
}

var matlabNames = []string{"chanMap", "chanMap0ind", "xcoords", "ycoords", "kcoords", "shankInd", "connected"}

func fromMATLAB(variables map[string][]float64) (*Probe, error) {
	vectors := channelMap{variables["chanMap"], variables["xcoords"], variables["ycoords"], variables["kcoords"], variables["connected"]}
	if vectors.Shanks == nil {
		vectors.Shanks = variables["shankInd"]
	}
	if vectors.Channels == nil {
		vectors.Channels = variables["chanMap0ind"]
		return vectors.probe(0)
	}
	return vectors.probe(1)
}

func parseKilosortMAT(data []byte) (*Probe, error) {
	variables, err := parseMAT(data)
	if err != nil {
		return nil, err
	}
	return fromMATLAB(variables)
}

// readKilosortHDF5 reads a .mat file saved with -v7.3.
func readKilosortHDF5(path string) (*Probe, error) {
	file, err := hdf5.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	variables := map[string][]float64{}
	for _, name := range matlabNames {
		if variables[name], err = file.Floats(name, ""); err != nil {
			return nil, err
		}
	}
	return fromMATLAB(variables)
}
