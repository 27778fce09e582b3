package probe

import (
	"fmt"
	"strconv"
	"strings"
)

// Preset is a layout known by name.
type Preset struct {
	Name, Help string
	// size is the number of sites, or 0 for as many as the recording has electrodes.
	size int
	// pitch is the default of a preset that takes one, in µm.
	pitch float64
	site  func(i int, pitch float64) Site
}

// Presets are the layouts that Load knows by name.
var Presets = []Preset{
	{Name: "tetrode", Help: "one tetrode", size: 4, site: bundles(4)},
	{Name: "tetrodes", Help: "every four channels are a tetrode", site: bundles(4)},
	{Name: "stereotrodes", Help: "every two channels are a stereotrode", site: bundles(2)},
	{Name: "independent", Help: "no two channels see the same neuron (single wires, Utah arrays)", site: bundles(1)},
	{Name: "linear", Help: "one column in file order, 20 µm apart; linear:50 for 50 µm", pitch: 20,
		site: func(i int, pitch float64) Site { return Site{Y: float64(i) * pitch} }},
	{Name: "np1", Help: "Neuropixels 1.0, the 384 sites nearest the tip", size: 384, site: tipOf("NP1000")},
	{Name: "np2", Help: "Neuropixels 2.0, the 384 sites nearest the tip of one shank", size: 384, site: tipOf("NP2003")},
	{Name: "np2-4shank", Help: "Neuropixels 2.0, the 96 sites nearest the tip of each of four shanks", size: 384, site: fourTips},
	{Name: "np-nhp", Help: "Neuropixels 1.0 NHP, long and staggered, the 384 sites nearest the tip", size: 384, site: tipOf("NP1030")},
	{Name: "np-ultra", Help: "Neuropixels Ultra, 8 by 48 sites", size: 384, site: tipOf("NP1100")},
}

// bundles lays out groups of wires, each a shank of its own.
func bundles(wires int) func(int, float64) Site {
	const pitch, bundlePitch = 20, 250
	return func(i int, _ float64) Site {
		bundle, wire := i/wires, i%wires
		return Site{X: float64(bundle*bundlePitch + wire%2*pitch), Y: float64(wire / 2 * pitch), Shank: bundle}
	}
}

func tipOf(part string) func(int, float64) Site {
	return func(channel int, _ float64) Site {
		model, _ := Neuropixels(part)
		site := model.Site(0, channel)
		site.Disabled = channel == model.Reference
		return site
	}
}

// fourTips follows the probe's wiring, which takes channels to shanks in blocks of 48.
func fourTips(channel int, _ float64) Site {
	model, _ := Neuropixels("NP2013")
	block := channel / 48
	return model.Site(block/4*2+block%2, block/2%2*48+channel%48)
}

var presetAliases = strings.NewReplacer("neuropixels-1", "np1", "neuropixels-2", "np2", "neuropixels", "np", ".0", "")

func presetNames() string {
	names := make([]string, len(Presets))
	for i, preset := range Presets {
		names[i] = preset.Name
	}
	return strings.Join(names, ", ")
}

// makePreset gives neither a probe nor an error if spec names no preset.
func makePreset(spec string, electrodes int) (*Probe, error) {
	name, argument, hasArgument := strings.Cut(strings.ToLower(strings.TrimSpace(spec)), ":")
	name = presetAliases.Replace(name)
	for _, preset := range Presets {
		if preset.Name != name {
			continue
		}
		pitch := preset.pitch
		if hasArgument {
			given, err := strconv.ParseFloat(strings.TrimRight(argument, "uµm "), 64)
			if err != nil || pitch == 0 || !(given >= 1 && given <= 1e4) {
				return nil, fmt.Errorf("--probe %s: only linear takes a pitch, of 1 to 10000 µm, as in linear:50", spec)
			}
			pitch = given
		}
		if preset.size > 0 {
			electrodes = preset.size
		}
		layout := &Probe{Sites: make([]Site, electrodes), Preset: true}
		for i := range layout.Sites {
			layout.Sites[i] = preset.site(i, pitch)
			layout.Sites[i].Column = i
		}
		return layout, nil
	}
	return nil, nil
}
