package probe

import (
	"errors"
	"fmt"

	"winnow/recording/pyliteral"
)

// parsePRB reads the channel_groups of a .prb file. Each group is a shank.
func parsePRB(data []byte) (*Probe, error) {
	names, err := pyliteral.Parse(data)
	if err != nil {
		return nil, err
	}
	groups, ok := names["channel_groups"].(*pyliteral.Dict)
	if !ok {
		return nil, errors.New("it has no channel_groups dictionary")
	}
	layout := &Probe{}
	if total, _ := pyliteral.Int(names["total_nb_channels"]); total <= MaxSites {
		layout.StatedColumns = total
	}
	for shank, group := range groups.Values {
		sites, err := parseGroup(group, shank)
		if err != nil {
			return nil, fmt.Errorf("channel group %v: %w", groups.Keys[shank], err)
		}
		if layout.Sites = append(layout.Sites, sites...); len(layout.Sites) > MaxSites {
			break
		}
	}
	return layout, nil
}

func parseGroup(value any, shank int) ([]Site, error) {
	group, ok := value.(*pyliteral.Dict)
	if !ok {
		return nil, errors.New("it is not a dictionary")
	}
	listed, _ := group.Get("channels")
	channels, ok := listed.([]any)
	if !ok {
		return nil, errors.New("it has no list of channels")
	}
	geometry, _ := group.Get("geometry")
	if geometry == nil && len(channels) > 4 {
		return nil, errors.New("it has no geometry, which only a group of up to four channels may leave out")
	}
	sites := make([]Site, len(channels))
	for i, channel := range channels {
		column, whole := pyliteral.Int(channel)
		if !whole {
			return nil, fmt.Errorf("entry %d of its channels is not a channel number", i)
		}
		var position any
		switch geometry := geometry.(type) {
		case nil:
			wire := bundles(4)(4*shank+i, 0)
			position = []any{wire.X, wire.Y}
		case *pyliteral.Dict:
			position, _ = geometry.Get(channel)
		case []any:
			if len(geometry) == len(channels) {
				position = geometry[i]
			}
		}
		xy, _ := position.([]any)
		if len(xy) < 2 {
			return nil, fmt.Errorf("its geometry has no (x, y) for channel %d", column)
		}
		x, xOK := pyliteral.Float(xy[0])
		y, yOK := pyliteral.Float(xy[1])
		if !xOK || !yOK {
			return nil, fmt.Errorf("the position of channel %d is not two numbers", column)
		}
		sites[i] = Site{Column: column, X: x, Y: y, Shank: shank}
	}
	return sites, nil
}
