package recording

import (
	"cmp"
	"fmt"
	"strings"

	"winnow/recording/probe"
)

// Values of imDatPrb_type that need care.
const (
	imecSingleShankBeta = 21
	imecFourShankBeta   = 24
	imecUltraSwitchable = 1110
	imecPassive         = 1200
)

// imec is the header of a Neuropixels stream.
type imec struct {
	*meta
	kind       int // imDatPrb_type
	model      probe.Model
	known      bool  // the model
	channels   []int // the probe's channel of each electrode column
	imroHeader []string
	imro       [][]float64 // by channel, except on the switchable Ultra
}

// twoBands says that the probe is of the 1.0 family, with an LF band and adjustable gains.
func (p *imec) twoBands() bool { return p.kind == 0 || p.kind >= 1000 && p.kind < 2000 }

func (s *segment) describeImec(m *meta) {
	saved := m.counts("snsApLfSy", 3)
	if total := saved[0] + saved[1] + saved[2]; total != s.Columns {
		m.fail("snsApLfSy counts %d channels, but nSavedChans is %d", total, s.Columns)
	}
	p := &imec{meta: m, kind: int(m.numberOr("imDatPrb_type", 0))}
	p.imroHeader, p.imro = m.table("imroTbl", 3)
	if p.model, p.known = probe.Neuropixels(m.values["imDatPrb_pn"]); !p.known {
		usual := map[int]string{0: "NP1000", imecSingleShankBeta: "NP2000", imecFourShankBeta: "NP2010"}
		p.model, p.known = probe.Neuropixels(cmp.Or(usual[p.kind], fmt.Sprint("NP", p.kind)))
	}
	isLF := saved[0] == 0 && saved[1] > 0
	if isLF {
		s.unsortable = "it is the LFP band; open the .ap.bin"
	}
	s.Channels = electrodes(cmp.Or(saved[0], saved[1]), 1)
	acquired := m.savedChannels(s.Columns)
	firstLF := 0
	if isLF && p.twoBands() && m.has("acqApLfSy") {
		firstLF = m.counts("acqApLfSy", 3)[0]
	}
	if m.err != nil {
		return
	}
	for column := range s.Channels {
		channel := column
		if acquired != nil {
			if channel = acquired[column]; channel >= firstLF {
				channel -= firstLF
			}
		}
		p.channels = append(p.channels, channel)
	}
	s.HasGain = p.setGains(s.Channels, isLF)
	if !isLF && !p.alignedByCatGT() {
		p.setDelays(s.Channels)
	}
	if layout := p.layout(); layout != nil {
		s.adopt("the header", layout, nil)
	}
}

// entry is a channel's row of the readout table, with at least that many fields.
func (p *imec) entry(channel, width int) []float64 {
	if channel >= len(p.imro) || len(p.imro[channel]) < width {
		p.fail("~imroTbl has no whole entry for channel %d", channel)
		return make([]float64, width)
	}
	return p.imro[channel]
}

func (p *imec) setGains(channels []Channel, isLF bool) (known bool) {
	band, key := 0, "imChan0apGain"
	if isLF && p.twoBands() {
		band, key = 1, "imChan0lfGain"
	}
	fullScale, fixedGain := 2048.0, 100.0
	switch {
	case p.twoBands():
		fullScale, fixedGain = 512, 0
	case p.kind == imecSingleShankBeta || p.kind == imecFourShankBeta:
		fullScale, fixedGain = 8192, 80
	}
	uvPerCount := 1e6 * p.number("imAiRangeMax") / p.numberOr("imMaxInt", fullScale)
	for i, channel := range p.channels {
		gain := p.numberOr(key, fixedGain)
		switch {
		case p.kind == imecUltraSwitchable && p.imro != nil:
			gain = p.field("imroTbl", p.imroHeader, 3+band)
		case p.twoBands() && p.imro != nil:
			gain = p.entry(channel, 5)[3+band]
		case gain == 0:
			return false
		}
		channels[i].UVPerBit = uvPerCount / gain
	}
	return true
}

// siteMap reads a table of shank:a:b:used, one entry per electrode column.
func (p *imec) siteMap(key string) (header []string, sites [][]float64) {
	header, entries := p.table(key, 4)
	if len(entries) == len(p.channels) || len(entries) == 0 {
		return header, entries
	}
	for _, channel := range p.channels { // tools that cut out channels leave the whole table
		if channel >= len(entries) {
			p.fail("~%s has %d entries for %d channels", key, len(entries), len(p.channels))
			return nil, nil
		}
		sites = append(sites, entries[channel])
	}
	return header, sites
}

// layout is nil if the header does not give one.
func (p *imec) layout() *probe.Probe {
	layout := &probe.Probe{Sites: make([]probe.Site, len(p.channels))}
	if header, sites := p.siteMap("snsGeomMap"); len(sites) > 0 {
		pitch := p.field("snsGeomMap", header, 2)
		for i, site := range sites {
			layout.Sites[i] = probe.Site{Column: i, X: site[0]*pitch + site[1], Y: site[2], Shank: int(site[0]), Disabled: site[3] == 0}
		}
		return layout
	}
	_, grid := p.siteMap("snsShankMap")
	byGrid := p.imro == nil || p.kind == imecUltraSwitchable || p.kind == imecPassive
	if !p.known || byGrid && len(grid) == 0 {
		return nil
	}
	for i, channel := range p.channels {
		site := &layout.Sites[i]
		if byGrid {
			*site = p.model.SiteAt(int(grid[i][0]), int(grid[i][1]), int(grid[i][2]))
		} else {
			*site = p.model.Site(p.electrode(channel))
		}
		if site.Column, site.Disabled = i, channel == p.model.Reference; len(grid) > 0 {
			site.Disabled = grid[i][3] == 0
		}
	}
	return layout
}

// electrode is the site that the readout table connects to a channel.
func (p *imec) electrode(channel int) (shank, electrode int) {
	entry := p.entry(channel, 4)
	switch {
	case p.twoBands():
		return 0, int(entry[1])*len(p.imro) + channel
	case len(entry) == 4:
		return 0, int(entry[3])
	}
	return int(entry[1]), int(entry[4])
}

// alignedByCatGT says that a pass of CatGT has undone the ADC delays.
func (p *imec) alignedByCatGT() bool {
	for key, command := range p.values {
		// Up to version 2.1, known by options that went with it, the shift had to be asked for.
		early := strings.Contains(command, "-aphipass") || strings.Contains(command, "-aplopass") || strings.Contains(command, "-gbldmx")
		if strings.HasPrefix(key, "catGTCmdline") && !strings.Contains(command, "-no_tshift") && (!early || strings.Contains(command, "-tshift")) {
			return true
		}
	}
	return false
}

func (p *imec) setDelays(channels []Channel) {
	_, steps := p.table("muxTbl", 1)
	slots := len(steps)
	if p.twoBands() {
		slots++ // the LF band's turn
	}
	delays := map[int]float64{}
	for step, sampled := range steps {
		for _, channel := range sampled {
			delays[int(channel)] = float64(step) / float64(slots)
		}
	}
	for i, channel := range p.channels {
		if channels[i].DelaySamples = delays[channel]; steps == nil {
			channels[i].DelaySamples = p.model.Delay(channel)
		}
	}
}
