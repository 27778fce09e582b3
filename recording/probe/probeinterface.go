package probe

import (
	"encoding/json"
	"errors"
	"fmt"
)

type probeinterfaceProbe struct {
	Units     string    `json:"si_units"`
	Positions []numbers `json:"contact_positions"`
	Wiring    numbers   `json:"device_channel_indices"`
	Shanks    []any     `json:"shank_ids"`
}

var micrometres = map[string]float64{"": 1, "um": 1, "µm": 1, "mm": 1e3, "m": 1e6}

// ParseProbeinterface reads probeinterface's JSON. Every shank of every probe gets its own number.
func ParseProbeinterface(text []byte) (*Probe, error) {
	var file struct{ Probes []probeinterfaceProbe }
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("not valid probeinterface JSON: %w", err)
	}
	if len(file.Probes) == 0 {
		return nil, errors.New(`the JSON has neither probeinterface's "probes" nor Kilosort's "chanMap"`)
	}
	layout := &Probe{Unwired: file.Probes[0].Wiring == nil}
	firstShank := 0
	for _, one := range file.Probes {
		if layout.Unwired != (one.Wiring == nil) {
			return nil, errors.New("only some of its probes have device_channel_indices")
		}
		sites, err := one.sites(len(layout.Sites), firstShank)
		if err != nil {
			return nil, err
		}
		for _, site := range sites {
			firstShank = max(firstShank, site.Shank+1)
		}
		layout.Sites = append(layout.Sites, sites...)
	}
	return layout, nil
}

func (p *probeinterfaceProbe) sites(firstContact, firstShank int) ([]Site, error) {
	count := len(p.Positions)
	scale, known := micrometres[p.Units]
	switch {
	case !known:
		return nil, fmt.Errorf("si_units %q is not um, mm or m", p.Units)
	case p.Wiring != nil && len(p.Wiring) != count:
		return nil, fmt.Errorf("it has %d contact_positions but %d device_channel_indices", count, len(p.Wiring))
	case len(p.Shanks) != 0 && len(p.Shanks) != count:
		return nil, fmt.Errorf("it has %d contact_positions but %d shank_ids", count, len(p.Shanks))
	}
	labels := make([]string, count)
	for i, label := range p.Shanks {
		labels[i] = fmt.Sprint(label)
	}
	shanks := NumberShanks(labels)
	x, y := p.plane()
	var sites []Site
	for i, position := range p.Positions {
		if len(position) < 2 || len(position) != len(p.Positions[0]) {
			return nil, fmt.Errorf("contact %d has %d coordinates", i, len(position))
		}
		column := firstContact + i
		if p.Wiring != nil {
			var err error
			if column, err = channelNumber(p.Wiring[i]); err != nil {
				return nil, err
			}
		}
		if column != -1 {
			sites = append(sites, Site{Column: column, X: position[x] * scale, Y: position[y] * scale, Shank: firstShank + shanks[i]})
		}
	}
	return sites, nil
}

// plane picks the two axes to keep of a probe in three dimensions: it drops the one with the least extent.
func (p *probeinterfaceProbe) plane() (x, y int) {
	var low, high [3]float64
	for i, position := range p.Positions {
		if len(position) != 3 {
			return 0, 1
		}
		for axis, value := range position {
			if i == 0 {
				low[axis], high[axis] = value, value
			}
			low[axis], high[axis] = min(low[axis], value), max(high[axis], value)
		}
	}
	switch dx, dy, dz := high[0]-low[0], high[1]-low[1], high[2]-low[2]; {
	case dz <= min(dx, dy):
		return 0, 1
	case dy <= dx:
		return 0, 2
	}
	return 1, 2
}
