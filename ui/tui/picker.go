package tui

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"winnow/recording"
	"winnow/session"
	"winnow/session/phy"
	"winnow/ui/chart"
)

// picker offers recent sessions and the contents of a folder.
type picker struct {
	app     *app
	crew    *crew
	folder  string
	listing latest[string, listing]
	list    list
	search  *field // while the user types a name or a path
	problem string
}

type listing struct {
	folder  string // absolute
	entries []entry
}

type entry struct {
	name, path string
	place      string // of a recent session
	kind       string // "" for what Winnow does not recognise
	isFolder   bool
}

var pickerKeys = keymap[*picker]{
	{title: "File picker", active: func(p *picker) bool { return p.search == nil }, actions: []action[*picker]{
		{name: "Go to the parent folder", keys: []string{"left", "backspace"}, footer: "parent", run: func(p *picker) { p.enter(filepath.Dir(p.listing.value.folder)) }},
		{name: "Look inside a folder", keys: []string{"right"}, footer: "inside", run: func(p *picker) { p.choose(false) }},
		{name: "Search by name, or type a path", keys: []string{"/"}, footer: "search or path", run: func(p *picker) { p.search = newField("") }},
		{name: "Quit", keys: []string{"q", "esc"}, footer: "quit", run: func(p *picker) { p.app.quit() }},
	}},
	{title: "File picker", active: func(p *picker) bool { return p.search != nil }, actions: []action[*picker]{
		{name: "End the search", keys: []string{"esc"}, footer: "cancel", run: func(p *picker) { p.search = nil }},
	}},
	{title: "File picker", actions: []action[*picker]{
		{name: "Move", keys: listKeys, footer: "move", byKey: func(p *picker, key string) { p.move(p.list.stride(key, len(p.entries()))) }},
		{name: "Open", keys: []string{"enter"}, footer: "open", run: func(p *picker) { p.choose(true) }},
	}},
}

func newPicker(a *app) *picker { return &picker{app: a, crew: a.newCrew(), folder: "."} }

func (p *picker) sync() {
	folder := p.folder
	p.listing.want(p.crew, folder, func(context.Context) (listing, error) { return readListing(folder, folder == ".") })
}

func readListing(folder string, withRecent bool) (listing, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return listing{}, err
	}
	var entries []entry
	files, err := os.ReadDir(folder)
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), ".") {
			entries = append(entries, describeEntry(filepath.Join(folder, file.Name())))
		}
	}
	rank := func(e entry) int { return slices.Index([]bool{e.kind != "", e.isFolder, true}, true) }
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(rank(a), rank(b)) })
	var first []entry
	if withRecent {
		const mostRecent = 8
		recent := session.Recent()
		for _, s := range recent[:min(len(recent), mostRecent)] {
			first = append(first, entry{name: sessionName(s.Dir), place: filepath.Dir(s.Dir), path: s.Dir, kind: "recent, " + s.Opened.Local().Format("2 Jan 15:04")})
		}
	}
	return listing{folder, slices.Concat(first, entries, []entry{{name: "..", path: filepath.Dir(folder), isFolder: true}})}, err
}

func describeEntry(path string) entry {
	stat, err := os.Stat(path)
	e := entry{name: filepath.Base(path), path: path, isFolder: err == nil && stat.IsDir()}
	switch {
	case e.isFolder && session.Is(path):
		e.kind = "session"
	case e.isFolder && phy.Is(path):
		e.kind = "phy folder"
	default:
		e.kind = recording.FormatOf(path)
	}
	return e
}

// entries are those that match the search.
func (p *picker) entries() []entry {
	if p.search == nil {
		return p.listing.value.entries
	}
	sought := strings.ToLower(p.search.text())
	return slices.DeleteFunc(slices.Clone(p.listing.value.entries), func(e entry) bool {
		return strings.ContainsAny(sought, `/\`) || !strings.Contains(strings.ToLower(e.name), sought)
	})
}

func (p *picker) input(msg tea.Msg) {
	p.problem = ""
	if bound, _ := pickerKeys.press(p, keyOf(msg)); !bound && p.search != nil {
		p.search.input(msg)
		p.list.cursor = 0
	}
}

func (p *picker) move(by int) { p.list.move(by, len(p.entries())) }

func (p *picker) enter(folder string) { p.folder, p.search, p.list = folder, nil, list{} }

// choose opens the entry under the cursor, or the typed path. Unless open is set, it only enters folders.
func (p *picker) choose(open bool) {
	take := func(e entry, err error) {
		switch {
		case err != nil:
			p.problem = err.Error()
		case e.isFolder && (e.kind == "" || !open):
			p.enter(e.path)
		case open:
			p.app.launch(request{path: e.path, options: p.app.cfg.Recording, back: p}, func(err error) { p.app.screen, p.problem = p, err.Error() })
		}
	}
	if entries := p.entries(); p.list.cursor < len(entries) {
		take(entries[p.list.cursor], nil)
	} else if p.search != nil {
		typed, folder := p.search.text(), p.listing.value.folder
		background(p.crew, func(context.Context) (entry, error) {
			path, err := resolveTyped(typed, folder)
			return describeEntry(path), err
		}, take)
	}
}

// resolveTyped reads a path as a shell would have: it may be quoted, and may start with ~.
func resolveTyped(path, folder string) (string, error) {
	path = strings.Trim(path, `"'`)
	if rest, ok := strings.CutPrefix(path, "~"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if filepath.IsAbs(path) {
		return path, nil
	}
	return filepath.Join(folder, path), nil
}

func (p *picker) draw(c chart.Canvas) {
	l := p.app.look
	p.app.drawTitle(c, "Open a recording, a session or a phy folder")
	problem := p.problem
	if p.listing.err != nil {
		problem = cmp.Or(problem, p.listing.err.Error())
	}
	notes := wrapped(problem, c.W-2, 1, l.Error)
	body := c.Part(chart.Area(0, 1, min(c.W, 110), c.H-3-len(notes)))
	inside := body.Box(l.Border)
	body.Columns(2, body.W-4).Text(0, 0, " "+p.listing.value.folder+" ", l.Muted)
	entries := p.entries()
	p.list.draw(p.app, inside, len(entries), func(row chart.Canvas, i int) {
		e, style := entries[i], l.Text
		if e.isFolder {
			e.name += string(filepath.Separator)
		} else if e.kind == "" {
			style = l.Muted
		}
		row.Columns(1, row.TextRight(row.W-1, 0, e.kind, l.Accent)-2).Line(0, 0, chart.Line{{Text: e.name + "  ", Style: style}, {Text: e.place, Style: l.Muted}})
	}, func(i int) {
		p.list.cursor = i
		p.choose(true)
	})
	p.app.onWheel(inside, p.move)
	for i, line := range notes {
		c.Line(0, body.H+1+i, line)
	}
	if p.search != nil {
		p.search.draw(c.Part(chart.Area(c.Text(1, c.H-2, "name or path: ", l.Accent), c.H-2, c.W, 1)), true)
	} else {
		c.Text(1, c.H-2, "No recording at hand? Quit and run: winnow demo", l.Muted)
	}
	drawFooter(p.app, c.Rows(c.H-1, 1), pickerKeys, p)
}
