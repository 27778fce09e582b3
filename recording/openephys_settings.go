package recording

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"winnow/recording/internal/textfile"
	"winnow/recording/probe"
)

// element is a part of Open Ephys's settings.xml.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []*element `xml:",any"`
	Text       string     `xml:",chardata"`
}

// readOpenEphysSettings gives empty settings for an empty path.
func readOpenEphysSettings(path string) (*element, error) {
	root := &element{}
	if path == "" {
		return root, nil
	}
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return root, decoder.Decode(root)
}

// attribute gives the value of the first attribute with one of the names.
func (e *element) attribute(names ...string) string {
	for _, attribute := range e.Attributes {
		if slices.Contains(names, attribute.Name.Local) {
			return attribute.Value
		}
	}
	return ""
}

// children gives the elements of a tag directly in e.
func (e *element) children(tag string) (found []*element) {
	for _, child := range e.Children {
		if child.XMLName.Local == tag {
			found = append(found, child)
		}
	}
	return found
}

// search gives the outermost elements under e that match.
func (e *element) search(matches func(*element) bool) (found []*element) {
	for _, child := range e.Children {
		if matches(child) {
			found = append(found, child)
		} else {
			found = append(found, child.search(matches)...)
		}
	}
	return found
}

func (e *element) processor(id int) *element {
	found := e.search(func(e *element) bool {
		return e.XMLName.Local == "PROCESSOR" && e.attribute("nodeId", "NodeId") == strconv.Itoa(id)
	})
	return append(found, &element{})[0]
}

func (e *element) model() (probe.Model, bool) {
	return probe.Neuropixels(e.attribute("probe_part_number", "probePartNumber"))
}

var (
	bandSuffix  = regexp.MustCompile(`-(AP|LFP)$`)
	channelKey  = regexp.MustCompile(`^CH(\d{1,4})(?:_(\d))?$`) // the second number is a quad base's shank
	finalNumber = regexp.MustCompile(`\d{1,5}$`)
)

// probeOf finds the Neuropixels probe that a stream comes from, if any.
func (e *element) probeOf(stream *oebinStream) *element {
	source := e.processor(stream.SourceID)
	probes := slices.DeleteFunc(source.search(func(e *element) bool {
		return e.children("ELECTRODE_XPOS") != nil || e.children("SELECTED_ELECTRODES") != nil
	}), func(e *element) bool { return e.attribute("isEnabled") == "0" })
	if stream.Name == "" { // up to version 0.5, streams are numbered, one for each band
		next := 0
		for _, candidate := range probes {
			if model, _ := candidate.model(); model.Steps != 16 {
				next++
			}
			if next++; stream.SubIndex < next {
				return candidate
			}
		}
		return nil
	}
	wanted := bandSuffix.ReplaceAllString(stream.Name, "")
	var names []string
	for _, listed := range source.children("STREAM") {
		name := bandSuffix.ReplaceAllString(listed.attribute("name"), "")
		isOther := strings.HasSuffix(name, "-ADC") || strings.Contains(source.attribute("name"), "ONIX") && !strings.Contains(name, "Probe")
		if !isOther && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, candidate := range probes {
		if candidate.attribute("custom_probe_name") == wanted ||
			len(names) != len(probes) && strings.HasSuffix(strings.ToUpper(wanted), "-"+candidate.XMLName.Local) {
			return candidate
		}
	}
	if i := slices.Index(names, wanted); i >= 0 && i < len(probes) {
		return probes[i]
	}
	return nil
}

// values gives the attributes of a probe's child, by name.
func (e *element) values(tag string) map[string]string {
	values := map[string]string{}
	for _, child := range e.children(tag) {
		for _, attribute := range child.Attributes {
			values[attribute.Name.Local] = attribute.Value
		}
	}
	return values
}

// sites gives a probe's sites by channel, with x = 0 at the leftmost. Version 0.5 adds the shank's offset to y too.
func (e *element) sites(shankInY bool) (map[int]probe.Site, error) {
	model, known := e.model()
	listed := e.values("SELECTED_ELECTRODES")
	byNumber := len(listed) > 0
	if !byNumber {
		listed = e.values("ELECTRODE_XPOS")
	} else if !known {
		return nil, errors.New("its probe's part number is unknown")
	}
	ys, banks := e.values("ELECTRODE_YPOS"), e.values("CHANNELS")
	sites, left := map[int]probe.Site{}, math.Inf(1)
	for key, text := range listed {
		fields := channelKey.FindStringSubmatch(key)
		value, err := strconv.ParseFloat(text, 64)
		y, yErr := strconv.ParseFloat(ys[key], 64)
		if fields == nil || err != nil || !byNumber && yErr != nil {
			return nil, fmt.Errorf("%.20q has no position", key)
		}
		_, bankShank, _ := strings.Cut(banks[key], ":")
		channel, _ := strconv.Atoi(fields[1])
		shank, _ := strconv.Atoi(cmp.Or(fields[2], bankShank))
		site := probe.Site{X: value, Y: y, Shank: shank}
		if byNumber {
			site, left = model.Numbered(int(value)), 0
		} else if shankInY {
			site.Y -= float64(shank * probe.ShankPitch)
		}
		sites[channel], left = site, min(left, site.X-float64(site.Shank*probe.ShankPitch))
	}
	for channel, site := range sites {
		site.X -= left
		sites[channel] = site
	}
	if known && model.Reference >= 0 { // some versions leave it out
		reference, found := sites[model.Reference]
		if !found {
			reference = model.Site(0, model.Reference)
		}
		reference.Disabled = true
		sites[model.Reference] = reference
	}
	return sites, nil
}

func (s *segment) placeOnNeuropixels(stream *oebinStream, settings, source *element, settingsFile string) {
	early := settings.search(func(e *element) bool { return e.XMLName.Local == "VERSION" && strings.HasPrefix(e.Text, "0.5") })
	sites, err := source.sites(early != nil)
	model, _ := source.model()
	layout := &probe.Probe{}
	for i, channel := range s.probeChannels(stream, settings, sites, model) {
		site, found := sites[channel]
		if !found {
			err = cmp.Or(err, fmt.Errorf("it has no site for channel %.20q", stream.Channels[s.Channels[i].Column].Name))
			break
		}
		site.Column, s.Channels[i].DelaySamples = s.Channels[i].Column, model.Delay(channel)
		layout.Sites = append(layout.Sites, site)
	}
	s.adopt(settingsFile, layout, err)
}

// probeChannels gives the probe's channel of each electrode in the file.
func (s *segment) probeChannels(stream *oebinStream, settings *element, sites map[int]probe.Site, model probe.Model) []int {
	if !strings.Contains(stream.Channels[0].History, "Channel Map") {
		states := []string{strings.Repeat("1", len(sites))}
		for _, saved := range settings.processor(stream.RecorderID).search(func(e *element) bool {
			return e.attribute("recording_state") != "" && e.attribute("name") == stream.Name
		}) {
			states = append(states, saved.attribute("recording_state"))
		}
		for _, state := range states {
			var channels []int
			for channel, mark := range state[:min(len(state), len(sites))] {
				if mark == '1' {
					channels = append(channels, channel)
				}
			}
			if len(channels) == len(s.Channels) {
				return channels
			}
		}
	}
	// A channel keeps its name when it is moved. Later versions count from 0, and also give the electrode.
	channels, fromZero, fromOne := make([]int, len(s.Channels)), 0, 0
	for i, electrode := range s.Channels {
		listed := stream.Channels[electrode.Column]
		number, err := strconv.Atoi(finalNumber.FindString(listed.Name))
		if channels[i] = number; err != nil {
			channels[i] = -1
		}
		if number == 0 {
			fromZero += len(channels)
		}
		if site, stated := listed.site(model); stated && sameSite(site, sites[number]) {
			fromZero++
		} else if stated && sameSite(site, sites[number-1]) {
			fromOne++
		}
	}
	for i := range channels {
		if fromZero <= fromOne {
			channels[i]--
		}
	}
	return channels
}

func sameSite(a, b probe.Site) bool { return a.Y == b.Y && a.Shank == b.Shank }

// site places the channel by the electrode number in its metadata, if there is one.
func (c *oebinChannel) site(model probe.Model) (site probe.Site, stated bool) {
	for _, item := range c.Metadata {
		if values, _ := item.Value.([]any); item.Name == "electrode_index" && len(values) == 1 && model.Electrodes() > 0 {
			number, isNumber := values[0].(float64)
			return model.Numbered(int(number)), isNumber
		}
	}
	return site, false
}
