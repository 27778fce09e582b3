package probe

import (
	"slices"
	"strings"
)

// ShankPitch is the distance between the shanks of a Neuropixels probe, in µm.
const ShankPitch = 250

// Model is a kind of Neuropixels probe. The figures are imec's, as listed in SpikeGLX's probe table.
type Model struct {
	parts          string
	columns        int
	pitchX, pitchY float64 // µm
	stagger        float64 // of even rows, to the right
	rows           int
	// Steps is the number of time slots in a sample period, or 0 where pairs of channels do not
	// take turns. Probes with an LF band spend the last of 13 on it.
	Steps int
	// Reference is the channel whose site is an internal reference, or -1.
	Reference int
}

var models = []Model{
	{"NP1000 NP1001 NP1010 NP1011 NP1012 NP1013 NP1014 PRB_1_2_0480_2 PRB_1_4_0480_1 PRB_1_4_0480_1_C", 2, 32, 20, 16, 480, 13, 191},
	{"NP1015 NP1016 NP1017", 2, 32, 20, 0, 480, 13, 191},
	{"NP1020 NP1021 NP1030 NP1031", 2, 87, 20, 16, 2208, 13, 191},
	{"NP1022 NP1032 NP1033 NP1040 NP1041 NP1042 NP1050 NP1051", 2, 103, 20, 0, 2208, 13, 191},
	{"NP1100 NP1110", 8, 6, 6, 0, 768, 13, -1},
	{"NP1120", 2, 4.5, 4.5, 0, 192, 13, -1},
	{"NP1121", 1, 0, 3, 0, 384, 13, -1},
	{"NP1122", 16, 3, 3, 0, 24, 13, -1},
	{"NP1123", 12, 4.5, 4.5, 0, 32, 13, -1},
	{"NP1200 NP1210", 2, 32, 31, 20, 64, 0, -1},
	{"NP1300", 2, 48, 20, 0, 480, 13, 191},
	{"NP2000 NP2003 NP2004 NP2005 NP2010 NP2013 NP2014 NP2020 NP2021 NP2022 PRB2_1_2_0640_0 PRB2_1_4_0480_1 PRB2_4_2_0640_0", 2, 32, 15, 0, 640, 16, -1},
	{"NP2006", 2, 32, 15, 16, 640, 16, -1},
	{"NP3000", 1, 0, 15, 0, 128, 0, -1},
	{"NP3010 NP3011 NP3020 NP3021 NP3022 NP3023 NP3024", 2, 32, 15, 0, 640, 16, -1},
}

// Neuropixels finds a probe by its part number.
func Neuropixels(part string) (Model, bool) {
	for _, model := range models {
		if slices.Contains(strings.Fields(model.parts), part) {
			return model, true
		}
	}
	return Model{Reference: -1}, false
}

// Electrodes is the number of sites on one shank.
func (m Model) Electrodes() int { return m.columns * m.rows }

// Site places an electrode, counted row by row from the tip, with x = 0 at the leftmost site.
func (m Model) Site(shank, electrode int) Site {
	return m.SiteAt(shank, electrode%m.columns, electrode/m.columns)
}

// Numbered places an electrode that is counted on from shank to shank.
func (m Model) Numbered(electrode int) Site {
	return m.Site(electrode/m.Electrodes(), electrode%m.Electrodes())
}

// SiteAt places a site by column and row.
func (m Model) SiteAt(shank, column, row int) Site {
	x := float64(shank*ShankPitch) + float64(column)*m.pitchX
	if row%2 == 0 {
		x += m.stagger
	}
	return Site{X: x, Y: float64(row) * m.pitchY, Shank: shank}
}

// Delay is how late a channel is sampled, as a fraction of the sample period.
func (m Model) Delay(channel int) float64 {
	if m.Steps == 0 {
		return 0
	}
	return float64(channel/2%(m.Steps&^1)) / float64(m.Steps)
}
