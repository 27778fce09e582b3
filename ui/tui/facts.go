package tui

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"winnow/recording"
	"winnow/session"
	"winnow/ui/chart"
	"winnow/ui/tui/look"
	"winnow/ui/tui/panes"
)

// factsForm asks what a bare binary file does not say, and shows the traces that the answers give.
type factsForm struct {
	app     *app
	crew    *crew
	request request
	isPhy   bool // a phy folder without params.py, which lacks only its rate
	fields  []*field
	guessed [len(facts)]string // answers that the user did not give
	list    list
	problem string // of the last attempt to open
	preview latest[factsKey, factsPreview]
	check   latest[recording.Options, struct{}]
}

type factsKey struct {
	options recording.Options
	size    image.Point
	look    *look.Look
}

type factsPreview struct {
	canvas  chart.Canvas
	caption string
}

// facts are the form's rows. Each gives the address of its value: a *string, *int, *int64 or *float64.
var facts = [...]struct {
	name, hint string
	value      func(*recording.Options) any
}{
	{"Sample rate", "Hz", func(o *recording.Options) any { return &o.Rate }},
	{"Channels", "in the file, sync included", func(o *recording.Options) any { return &o.Channels }},
	{"Data type", "int16 if empty; uint16, float32, …", func(o *recording.Options) any { return &o.DType }},
	{"Probe", "a file or a preset such as tetrodes", func(o *recording.Options) any { return &o.Probe }},
	{"µV per bit", "optional", func(o *recording.Options) any { return &o.UVPerBit }},
	{"Header bytes", "optional", func(o *recording.Options) any { return &o.Offset }},
}

const rateFact, channelsFact = 0, 1

var factsKeys = keymap[*factsForm]{{title: "Facts of a bare binary file", actions: []action[*factsForm]{
	{name: "Previous or next fact", keys: []string{"up", "down", "shift+tab", "tab"}, footer: "move", byKey: func(f *factsForm, key string) {
		f.list.cursor = (f.list.cursor + len(f.fields) + tabDirection(key)) % len(f.fields)
	}},
	{name: "Sort although the facts look wrong", keys: []string{"ctrl+t"}, footer: "sort anyway", run: func(f *factsForm) { f.submit(true) },
		unavailable: func(f *factsForm) string {
			if _, doubted := errors.AsType[*recording.MisreadError](f.check.err); !doubted {
				return "nothing looks wrong"
			}
			return ""
		}},
	{name: "Go on with these facts, or to one that is missing", keys: []string{"enter"}, footer: "go on", run: func(f *factsForm) { f.submit(false) }},
	{name: "Go back", keys: []string{"esc"}, footer: "back", run: func(f *factsForm) { f.app.goBack(f.request) }},
}}, {title: "Facts of a bare binary file", active: (*factsForm).onNumber, actions: []action[*factsForm]{
	{name: "Go back, from a number", keys: []string{"q"}, run: func(f *factsForm) { f.app.goBack(f.request) }},
}}}

func (f *factsForm) onNumber() bool {
	_, isText := facts[f.list.cursor].value(&recording.Options{}).(*string)
	return !isText
}

func tabDirection(key string) int {
	if key == "shift+tab" {
		return -1
	}
	return direction(key)
}

func newFactsForm(a *app, r request, guess recording.Options, problem string) *factsForm {
	f := &factsForm{app: a, crew: a.newCrew(), request: r, problem: problem}
	for i, fact := range facts {
		text := factText(fact.value(&guess))
		if f.fields = append(f.fields, newField(text)); text != factText(fact.value(&r.options)) {
			f.guessed[i] = text
		}
	}
	return f
}

// factText writes the value at an address; one that is not given is empty.
func factText(address any) string {
	switch value := reflect.ValueOf(address).Elem(); {
	case value.IsZero():
		return ""
	case value.CanFloat():
		return strconv.FormatFloat(value.Float(), 'f', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}

// newRateForm asks for the sample rate of a phy folder.
func newRateForm(a *app, r request) *factsForm {
	return &factsForm{app: a, crew: a.newCrew(), request: r, isPhy: true, fields: []*field{newField("")}}
}

var plainNumber = regexp.MustCompile(`^\d*\.?\d+([eE][-+]?\d+)?$`)

// options reads the answers.
func (f *factsForm) options() (recording.Options, error) {
	options := f.request.options
	for i, fact := range facts[:len(f.fields)] {
		text := f.fields[i].text()
		if value, ok := fact.value(&options).(*string); ok {
			*value = text
			continue
		}
		number, err := strconv.ParseFloat(text, 64)
		if text != "" && (err != nil || !plainNumber.MatchString(text) || number > math.MaxInt32) {
			return options, fmt.Errorf("%s: write a plain number, such as 30000 or 0.195", fact.name)
		}
		switch value := fact.value(&options).(type) {
		case *float64:
			*value = number
			continue
		case *int:
			*value = int(number)
		case *int64:
			*value = int64(number)
		}
		if number != math.Trunc(number) {
			return options, fmt.Errorf("%s: write a whole number", fact.name)
		}
	}
	return options, nil
}

func (f *factsForm) input(msg tea.Msg) {
	if bound, _ := factsKeys.press(f, keyOf(msg)); !bound {
		f.problem = ""
		f.fields[f.list.cursor].input(msg)
	}
}

func (f *factsForm) submit(trust bool) {
	options, err := f.options()
	switch {
	case err != nil:
		return
	case options.Rate == 0:
		f.list.cursor = rateFact
		return
	case options.Channels == 0 && options.Probe == "" && !f.isPhy:
		f.list.cursor = channelsFact
		return
	}
	answered := f.request
	answered.options, answered.asked = options, true
	answered.options.Trust = trust
	f.app.launch(answered, func(err error) { f.app.screen, f.problem = f, err.Error() })
}

// previewArea is where the traces go, with their title.
func (f *factsForm) previewArea() image.Rectangle {
	top := len(facts) + 5
	return chart.Area(0, top, f.app.size.X, f.app.size.Y-top-1)
}

func (f *factsForm) sync() {
	options, err := f.options()
	if err != nil || f.isPhy {
		return
	}
	paths := []string{f.request.path}
	f.check.want(f.crew, options, func(context.Context) (struct{}, error) {
		rec, err := recording.Open(paths, options)
		if err == nil {
			err = rec.Close()
		}
		return struct{}{}, err
	})
	key := factsKey{options, f.previewArea().Size(), f.app.look}
	f.preview.want(f.crew, key, func(ctx context.Context) (factsPreview, error) { return previewFacts(ctx, paths, key) })
}

func previewFacts(ctx context.Context, paths []string, key factsKey) (factsPreview, error) {
	const likelyRate = 30000 // the rate changes the time axis and the filter, but not what looks right
	key.options.Trust = true
	guessed := key.options.Rate == 0
	if guessed {
		key.options.Rate = likelyRate
	}
	rec, err := recording.Open(paths, key.options)
	if err != nil {
		return factsPreview{}, err
	}
	defer rec.Close()
	info := rec.Info()
	scene := panes.Scene{Options: panes.DefaultOptions(), Look: key.look, Recording: rec}
	scene.Trace.Centre = info.Samples / 2
	preview := factsPreview{canvas: chart.New(key.size.X, key.size.Y-1)}
	preview.caption = fmt.Sprintf("%s, %s long", session.Count(len(info.Channels), "channel"), clock(time.Duration(info.Seconds()*float64(time.Second))))
	if guessed {
		preview.caption += fmt.Sprintf(" if sampled at %d Hz", likelyRate)
	}
	_, err = panes.Traces(ctx, scene, preview.canvas)
	return preview, err
}

func (f *factsForm) draw(c chart.Canvas) {
	l := f.app.look
	question := "has no header. What is in it?"
	if f.isPhy {
		question = "has no params.py. What was the sample rate?"
	}
	c.Text(f.app.drawTitle(c.Columns(0, max(c.W-len(question)-3, 20)), filepath.Base(f.request.path))+2, 0, question, l.Muted)
	drawFooter(f.app, c.Rows(c.H-1, 1), factsKeys, f)
	f.list.draw(f.app, c.Part(chart.Area(1, 2, min(c.W-2, 110), len(facts))), len(f.fields), func(row chart.Canvas, i int) {
		const nameWidth = 15
		fieldWidth := max(row.W-nameWidth-42, 20)
		row.Text(1, 0, facts[i].name, l.Accent)
		f.fields[i].draw(row.Columns(nameWidth, fieldWidth), i == f.list.cursor)
		hint, style := facts[i].hint, l.Muted
		if f.guessed[i] != "" && f.guessed[i] == f.fields[i].text() {
			hint, style = "guessed from the data: check it", l.Warning
		}
		row.Text(nameWidth+fieldWidth+1, 0, hint, style)
	}, func(i int) { f.list.cursor = i })

	verdict := c.Part(chart.Area(2, len(facts)+2, c.W-3, 3))
	missing, isMissing := errors.AsType[*recording.MissingError](f.check.err)
	switch _, err := f.options(); {
	case err != nil:
		verdict.Paragraph(1, err.Error(), l.Error)
	case isMissing:
		verdict.Paragraph(1, "Fill in the "+strings.NewReplacer("--rate", "sample rate", "--", "").Replace(strings.Join(missing.Flags, " and the "))+".", l.Warning)
	case f.problem != "":
		verdict.Paragraph(0, f.problem, l.Error)
	case f.check.err != nil:
		verdict.Paragraph(0, f.check.err.Error(), l.Warning)
	case f.check.fresh():
		verdict.Paragraph(1, "These facts fit the file. Press enter to sort it.", l.Good)
	}
	if !f.isPhy {
		f.drawPreview(c.Part(f.previewArea()))
	}
}

func (f *factsForm) drawPreview(area chart.Canvas) {
	l := f.app.look
	area.Rule(0, l.Border)
	area.Line(1, 0, chart.Line{{Text: " Traces ", Style: l.Strong}})
	if f.preview.err != nil {
		area.Centered("The traces appear here once the file can be read.", l.Muted)
	} else if f.preview.ready {
		area.Text(9, 0, f.preview.value.caption+" ", l.Muted)
		area.Rows(1, area.H-1).Paste(f.preview.value.canvas)
	}
}
