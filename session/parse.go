package session

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"winnow/sorting/metrics"
	"winnow/sorting/refit"
	"winnow/sorting/spikes"
)

// ParseEdit reads an edit in one of EditForms.
func ParseEdit(text string) (Edit, error) {
	p := editParser{rest: strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))}
	verb := strings.ToLower(p.next())
	var e Edit
	switch verb {
	case "merge":
		e = Edit{Kind: Merge, Units: p.units(), DropDuplicates: p.accept("dedupe")}
	case "split":
		e = p.split()
	case "trim":
		e = Edit{Kind: TrimOutliers, Units: p.units()}
		if p.accept("time") {
			e.Kind, e.From, e.To = TrimTime, p.number(p.next()), p.number(p.next())
		} else if len(e.Units) == 2 { // whole sigmas look like a unit
			e.Units, e.Sigmas = e.Units[:1], float64(e.Units[1])
		} else if p.rest != "" {
			e.Sigmas = p.number(p.next())
		}
	case "refit":
		e = Edit{Kind: Refit, Units: p.units()}
	case "recover":
		e = Edit{Kind: Recover, Units: p.units()}
	case "label":
		e = Edit{Kind: SetLabel, Units: p.units(), Label: p.label(), Where: p.where()}
	case "accept":
		e = Edit{Kind: Accept, Units: p.units(), Where: p.where()}
	case "note":
		e = Edit{Kind: SetNote, Units: []int32{int32(p.whole())}}
		e.Note, p.rest = p.rest, ""
	case "undo":
		e.Kind = Undo
	case "redo":
		e.Kind = Redo
	default:
		return Edit{}, fmt.Errorf("%q is not an edit: use merge, split, trim, refit, recover, label, accept, note, undo or redo", verb)
	}
	if p.rest != "" {
		p.fail("%q is out of place", p.next())
	}
	if err := cmp.Or(p.err, e.validate()); err != nil {
		var usages []string
		for _, form := range EditForms {
			if strings.HasPrefix(form.Usage, verb) {
				usages = append(usages, "`"+form.Usage+"`")
			}
		}
		return Edit{}, fmt.Errorf("%w; write %s", err, strings.Join(usages, " or "))
	}
	return e, nil
}

// editParser takes words from the front of rest, and keeps the first error.
type editParser struct {
	rest string
	err  error
}

func (p *editParser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func (p *editParser) peek() string {
	if end := strings.IndexFunc(p.rest, unicode.IsSpace); end >= 0 {
		return p.rest[:end]
	}
	return p.rest
}

func (p *editParser) next() string {
	word := p.peek()
	if word == "" {
		p.fail("something is missing")
	}
	p.rest = strings.TrimSpace(p.rest[len(word):])
	return word
}

func (p *editParser) accept(keyword string) bool {
	return strings.EqualFold(p.peek(), keyword) && p.next() != ""
}

// units reads ids, apart by spaces or commas, up to the first word that is something else.
func (p *editParser) units() (ids []int32) {
	for p.rest != "" && strings.Trim(p.peek(), "0123456789,") == "" {
		for digits := range strings.FieldsFuncSeq(p.next(), func(r rune) bool { return r == ',' }) {
			id, err := strconv.ParseInt(digits, 10, 32)
			if err != nil {
				p.fail("%q is not a unit", digits)
			}
			ids = append(ids, int32(id))
		}
	}
	return ids
}

func (p *editParser) whole() int {
	word := p.next()
	value, err := strconv.ParseUint(word, 10, 31)
	if err != nil {
		p.fail("%q is not a whole number", word)
	}
	return int(value)
}

func (p *editParser) number(word string) float64 {
	value, err := strconv.ParseFloat(word, 64)
	if err != nil {
		p.fail("%q is not a number", word)
	}
	return value
}

func (p *editParser) label() Label {
	label, err := ParseLabel(p.next())
	if err != nil {
		p.fail("%w", err)
	}
	return label
}

func (p *editParser) where() (filter string) {
	if p.accept("where") {
		filter, p.rest = p.rest, ""
	}
	return filter
}

func (p *editParser) split() Edit {
	e := Edit{Kind: SplitEM, Units: p.units()}
	switch {
	case p.accept("into"):
		if e.Parts = p.whole(); e.Parts == 0 {
			p.fail("a split needs 2 to %d parts", refit.MaxParts)
		}
	case p.accept("hdbscan"):
		if e.Kind = SplitDensity; p.rest != "" {
			e.MinSize = p.whole()
		}
	case p.accept("cut"):
		e.Kind, e.axisWords[0], e.At = SplitCut, p.next(), p.number(p.next())
	case p.accept("lasso"):
		e.Kind, e.axisWords = SplitLasso, [2]string{p.next(), p.next()}
		for p.rest != "" {
			corner := p.next()
			x, y, found := strings.Cut(corner, ",")
			if !found {
				p.fail("%q is not a corner, such as 10,-2.5", corner)
			}
			e.Polygon = append(e.Polygon, [2]float64{p.number(x), p.number(y)})
		}
	}
	return e
}

// validate finds what is wrong with an edit whatever the session.
func (e *Edit) validate() error {
	numbers := []float64{e.At, e.Sigmas, e.From, e.To}
	for _, corner := range e.Polygon {
		numbers = append(numbers, corner[:]...)
	}
	verb, units := verbs[e.Kind], len(e.Units)
	several := slices.Contains([]Kind{Merge, Refit, SetLabel, Accept, SetNote}, e.Kind)
	switch {
	case verb == "":
		return errors.New("the edit has no kind")
	case e.Kind == Undo || e.Kind == Redo:
		return nil
	case len(slices.Compact(slices.Sorted(slices.Values(e.Units)))) != units:
		return errors.New("a unit is named twice")
	case e.Where != "" && (units > 0 || e.Kind != SetLabel && e.Kind != Accept):
		return errors.New("only label and accept take a filter, in place of units")
	case e.Kind == Merge && units < 2:
		return errors.New("a merge needs at least two units")
	case units == 0 && e.Where == "":
		return fmt.Errorf("%s needs a unit", verb)
	case units > 1 && !several:
		return fmt.Errorf("%s takes one unit", verb)
	case slices.ContainsFunc(numbers, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }):
		return errors.New("numbers must be finite")
	case e.Parts < 0 || e.Parts == 1 || e.Parts > refit.MaxParts:
		return fmt.Errorf("a split needs 2 to %d parts", refit.MaxParts)
	case e.MinSize < 0 || e.Sigmas < 0:
		return errors.New("a size or a distance cannot be negative")
	case e.Kind == SplitLasso && len(e.Polygon) < 3:
		return errors.New("a lasso needs at least three corners")
	case e.Kind == TrimTime && e.From >= e.To:
		return errors.New("the stretch must end after it begins")
	case len(e.Note) > MaxNoteBytes:
		return fmt.Errorf("a note has at most %d bytes", MaxNoteBytes)
	case !slices.Contains([]Label{Unlabelled, Good, MUA, Noise}, e.Label):
		return fmt.Errorf("%q is not a label", e.Label)
	}
	return nil
}

// axes gives the edit's axes, finding those that were written as words.
func (e *Edit) axes(sorting *metrics.Sorting) (axes [2]metrics.Axis, err error) {
	axes = [2]metrics.Axis{e.Axis, e.AxisY}
	for i, word := range e.axisWords {
		if word != "" && err == nil {
			axes[i], err = findAxis(sorting, e.Units[0], strings.ToLower(word))
		}
	}
	return axes, err
}

func findAxis(sorting *metrics.Sorting, id int32, word string) (axis metrics.Axis, err error) {
	plain := map[string]metrics.Axis{
		"time": metrics.TimeAxis, "amplitude": metrics.AmplitudeAxis, "depth": metrics.DepthAxis, "x": metrics.XAxis,
	}
	if axis, found := plain[word]; found {
		return axis, nil
	}
	var channel, component uint16
	_, err = fmt.Sscanf(word+"\n", "feature:%d:%d\n", &channel, &component)
	best := slices.Index([]string{"best1", "best2"}, word)
	site := slices.IndexFunc(sorting.Set.Space.Sites, func(s spikes.Site) bool { return s.Channel == int(channel) })
	switch {
	case err != nil && best < 0:
		return axis, fmt.Errorf("%q is not an axis: use %s", word, axisHelp)
	case len(sorting.Set.Features) == 0:
		return axis, errors.New("the session has no features to make that axis of")
	case best >= 0:
		axes, found := sorting.SeparatingAxes(id)
		if !found {
			return axis, fmt.Errorf("unit %d has too few spikes for that axis", id)
		}
		return axes[best], nil
	case site < 0:
		return axis, fmt.Errorf("channel %d is not among those that were sorted", channel)
	case component >= spikes.FeatureComponents:
		return axis, fmt.Errorf("components run from 0 to %d", spikes.FeatureComponents-1)
	}
	return metrics.FeatureAxis(sorting.Set.Space, site, int(component)), nil
}
