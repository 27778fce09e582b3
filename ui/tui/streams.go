package tui

import (
	"path/filepath"

	tea "charm.land/bubbletea/v2"

	"winnow/recording"
	"winnow/ui/chart"
)

// streamChooser asks which of a recording's streams to sort.
type streamChooser struct {
	app     *app
	request request
	streams []recording.Stream
	list    list
	problem string
}

var streamKeys = keymap[*streamChooser]{{title: "Stream chooser", actions: []action[*streamChooser]{
	{name: "Move", keys: listKeys, footer: "move", byKey: func(s *streamChooser, key string) {
		s.list.move(s.list.stride(key, len(s.streams)), len(s.streams))
	}},
	{name: "Open the stream", keys: []string{"enter"}, footer: "open", run: (*streamChooser).choose},
	{name: "Go back", keys: []string{"q", "esc"}, footer: "back", run: func(s *streamChooser) { s.app.goBack(s.request) }},
}}}

func (s *streamChooser) sync() {}

func (s *streamChooser) input(msg tea.Msg) {
	s.problem = ""
	streamKeys.press(s, keyOf(msg))
}

func (s *streamChooser) choose() {
	chosen := s.request
	chosen.options.Stream, chosen.back = s.streams[s.list.cursor].Name, s
	s.app.launch(chosen, func(err error) { s.app.screen, s.problem = s, err.Error() })
}

func (s *streamChooser) draw(c chart.Canvas) {
	l := s.app.look
	s.app.drawTitle(c, filepath.Base(s.request.path))
	c.Text(1, 2, "This recording has several streams. Which one is to be sorted?", l.Text)
	rows := c.Part(chart.Area(1, 4, min(c.W-2, 110), min(len(s.streams), c.H-9)))
	s.list.draw(s.app, rows, len(s.streams), func(row chart.Canvas, i int) {
		style := l.Text
		if !s.streams[i].Sortable {
			style = l.Muted
		}
		row.Text(1, 0, s.streams[i].String(), style)
	}, func(i int) {
		s.list.cursor = i
		s.choose()
	})
	c.Part(chart.Area(1, 5+rows.H, c.W-2, 3)).Paragraph(0, s.problem, l.Error)
	drawFooter(s.app, c.Rows(c.H-1, 1), streamKeys, s)
}
