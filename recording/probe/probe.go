// Package probe reads where each channel's site lies, from probe files and presets.
package probe

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"winnow/recording/internal/textfile"
)

// MaxSites bounds the number of sites and their channel numbers.
const MaxSites = 16384

// InOrder follows the name of a file without wiring to say that contact n is channel n.
const InOrder = ":in-order"

// Site is one wired contact.
type Site struct {
	Column   int     // 0-based place in a frame
	X, Y     float64 // µm, Y along the shank
	Shank    int     // from 0
	Disabled bool
}

// Probe is a layout of sites, in the order of its source.
type Probe struct {
	Sites   []Site
	Unwired bool // the file has no wiring, and Column is only the contact's number
	Preset  bool
	// StatedColumns is the number of values in a frame, if the file gives it.
	StatedColumns int
}

// Columns is the least number of values in a frame that the probe needs.
func (p *Probe) Columns() int {
	columns := 0
	for _, site := range p.Sites {
		columns = max(columns, site.Column+1)
	}
	return columns
}

// Load reads a probe file or makes a preset. Presets of any size take the number of electrodes,
// and have no sites if it is 0.
func Load(spec string, electrodes int) (*Probe, error) {
	path, inOrder := strings.CutSuffix(spec, InOrder)
	data, err := textfile.ReadBytes(path)
	if err != nil {
		if preset, presetErr := makePreset(spec, electrodes); preset != nil || presetErr != nil {
			return preset, presetErr
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("--probe %s is neither a preset (%s) nor a file: %w", spec, presetNames(), fs.ErrNotExist)
		}
		return nil, fmt.Errorf("--probe: %w", err)
	}
	layout, err := parse(path, data)
	if err != nil {
		return nil, fmt.Errorf("--probe %s: %w", path, err)
	}
	layout.Unwired = layout.Unwired && !inOrder
	return layout, nil
}

// parse tells the formats apart by content, since their extensions are not kept to.
func parse(path string, data []byte) (layout *Probe, err error) {
	text := bytes.TrimSpace(textfile.Decode(data))
	switch isJSON := bytes.HasPrefix(text, []byte("{")) || strings.EqualFold(filepath.Ext(path), ".json"); {
	case bytes.HasPrefix(data, []byte("MATLAB 7.3")):
		layout, err = readKilosortHDF5(path)
	case bytes.HasPrefix(data, []byte("MATLAB")):
		layout, err = parseKilosortMAT(data)
	case isJSON && bytes.Contains(text, []byte(`"chanMap"`)):
		layout, err = parseKilosortJSON(text)
	case isJSON:
		layout, err = ParseProbeinterface(text)
	case bytes.Contains(text, []byte("channel_groups")) || strings.EqualFold(filepath.Ext(path), ".prb"):
		layout, err = parsePRB(data)
	case bytes.ContainsRune(text, 0):
		err = errors.New("it is not probeinterface or Kilosort JSON, a .prb, a Kilosort .mat or a CSV of positions")
	default:
		layout, err = parseCSV(string(textfile.Decode(data)))
	}
	if err != nil {
		return nil, err
	}
	return layout, layout.Validate()
}

// Validate refuses a layout that cannot be right.
func (p *Probe) Validate() error {
	const farthest = 1e7 // µm
	if len(p.Sites) > MaxSites {
		return fmt.Errorf("it has %d sites; the limit is %d", len(p.Sites), MaxSites)
	}
	wired := make(map[int]bool, len(p.Sites))
	occupied := make(map[Site]int, len(p.Sites))
	for _, site := range p.Sites {
		place := Site{X: site.X, Y: site.Y, Shank: site.Shank}
		other, taken := occupied[place]
		switch {
		case site.Column < 0 || site.Column >= MaxSites:
			return fmt.Errorf("channel %d is outside 0 to %d", site.Column, MaxSites-1)
		case site.Shank < 0 || site.Shank >= MaxSites:
			return fmt.Errorf("channel %d is on shank %d, outside 0 to %d", site.Column, site.Shank, MaxSites-1)
		case wired[site.Column]:
			return fmt.Errorf("channel %d is wired to two sites", site.Column)
		case !(math.Abs(site.X) < farthest && math.Abs(site.Y) < farthest):
			return fmt.Errorf("channel %d has no usable position (%g, %g)", site.Column, site.X, site.Y)
		case taken && !site.Disabled:
			return fmt.Errorf("channels %d and %d are both at (%g, %g) on one shank", other, site.Column, site.X, site.Y)
		case !site.Disabled:
			occupied[place] = site.Column
		}
		wired[site.Column] = true
	}
	if len(occupied) == 0 {
		return errors.New("it has no connected site")
	}
	return nil
}

// NumberShanks turns labels into numbers from 0: in numeric order if they are numbers, else alphabetical.
func NumberShanks(labels []string) []int {
	compare := func(a, b string) int {
		x, _ := strconv.ParseFloat(a, 64)
		y, _ := strconv.ParseFloat(b, 64)
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	}
	distinct := slices.Compact(slices.SortedFunc(slices.Values(labels), compare))
	shanks := make([]int, len(labels))
	for i, label := range labels {
		shanks[i], _ = slices.BinarySearchFunc(distinct, label, compare)
	}
	return shanks
}

// numbers is a JSON list that refuses null, which would otherwise pass for 0.
type numbers []float64

func (n *numbers) UnmarshalJSON(text []byte) error {
	if bytes.HasPrefix(text, []byte("[")) && bytes.Contains(text, []byte("null")) {
		return errors.New("a list of numbers holds null")
	}
	return json.Unmarshal(text, (*[]float64)(n))
}

// channelNumber refuses a channel that is not a whole number.
func channelNumber(value float64) (int, error) {
	if value != math.Trunc(value) || math.Abs(value) > 1e9 {
		return 0, fmt.Errorf("%g is not a channel number", value)
	}
	return int(value), nil
}
