package tui

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"slices"

	tea "charm.land/bubbletea/v2"

	"winnow/recording"
	"winnow/session"
	"winnow/session/phy"
	"winnow/sorting"
	"winnow/ui/chart"
)

// request is a path to open, with what is known about it so far.
type request struct {
	path    string
	options recording.Options
	asked   bool   // the options come from the form, which shows any complaint about them itself
	back    screen // nil: leaving a question quits
}

// opening is the screen while a path is being looked at.
type opening struct {
	app  *app
	path string
	held []tea.Msg // typed ahead, for the screen that follows
}

func (o *opening) sync() {}

func (o *opening) input(msg tea.Msg) { o.held = append(o.held, msg) }

func (o *opening) draw(c chart.Canvas) {
	c.Centered("Opening "+filepath.Base(o.path)+"…", o.app.look.Muted)
}

// launch opens a path: it goes to the workbench, to a question about the recording, or to failed.
func (a *app) launch(r request, failed func(error)) {
	waiting, cfg := &opening{app: a, path: r.path}, a.cfg
	a.screen = waiting
	background(a.newCrew(), func(context.Context) (opened, error) { return openPath(cfg, r) }, func(o opened, err error) {
		missing, isMissing := errors.AsType[*recording.MissingError](err)
		misread, isMisread := errors.AsType[*recording.MisreadError](err)
		several, isSeveral := errors.AsType[*recording.StreamsError](err)
		switch {
		case err == nil:
			a.bench = newWorkbench(a, o)
			a.screen = a.bench
			for _, msg := range waiting.held {
				a.bench.input(msg)
			}
		case r.asked:
			failed(err)
		case isMissing && o.isPhy:
			a.screen = newRateForm(a, r)
		case isMissing:
			a.screen = newFactsForm(a, r, missing.Guess, "")
		case isMisread:
			a.screen = newFactsForm(a, r, misread.Likely, "The facts given do not fit the file; the likely ones are filled in. "+err.Error())
		case isSeveral:
			a.screen = &streamChooser{app: a, request: r, streams: several.Streams}
		default:
			failed(err)
		}
	})
}

func (a *app) goBack(r request) {
	if r.back == nil {
		a.quit()
	} else {
		a.screen = r.back
	}
}

// opened is a session folder whose sort, if one is needed, has been started.
type opened struct {
	dir     string
	status  session.Status
	started bool
	isPhy   bool // set even if opening fails
	notices []string
}

func openPath(cfg Config, r request) (opened, error) {
	r.path = phy.Folder(r.path)
	o := opened{dir: r.path, isPhy: phy.Is(r.path)}
	var err error
	if !session.Is(r.path) {
		if o.dir, o.notices, err = sessionFor(cfg, r); err != nil {
			return o, err
		}
	}
	if o.status, err = session.Inspect(o.dir); err != nil {
		return o, err
	}
	if o.status.State == session.Pending || o.status.State == session.Failed {
		o.started, err = true, cfg.StartSort(o.dir)
	}
	session.Remember(o.dir)
	return o, err
}

// sessionFor finds or creates the session of a recording or a phy folder. An existing one is resumed,
// unless flags ask for something that it was not made with.
func sessionFor(cfg Config, r request) (dir string, notices []string, err error) {
	dir, exists := cfg.Session, session.Is(cfg.Session)
	if dir == "" {
		if dir, exists, err = session.Locate(r.path, r.options); err != nil {
			return "", nil, err
		}
	}
	plan := session.Plan{Recording: session.Source{Paths: []string{r.path}, Options: r.options}, Settings: cfg.Settings}
	if exists {
		status, err := session.Inspect(dir)
		if err != nil {
			return "", nil, err
		}
		stored := status.Plan
		if cfg.Session != "" && !madeOf(dir, stored, r.path) {
			return dir, nil, create(dir, plan, cfg.RawPath)
		}
		plan.Recording.Options = overlay(stored.Recording.Options, r.options)
		sameSettings := reflect.DeepEqual(cfg.Settings, sorting.Settings{}) || reflect.DeepEqual(cfg.Settings, stored.Settings)
		if sameSettings && plan.Recording.Options == stored.Recording.Options && (cfg.RawPath == "" || len(stored.Recording.Paths) > 0) {
			return dir, nil, nil
		}
	}
	err = create(dir, plan, cfg.RawPath)
	if _, held := errors.AsType[*session.HeldError](err); exists && (held || errors.Is(err, session.ErrCurated)) {
		return dir, []string{"This session was made with other flags and is curated or in use, so it opens as it is. To sort with the new flags, add -o NEW.winnow."}, nil
	}
	return dir, nil, err
}

// create makes the session for a plan whose one path may also be a phy folder.
func create(dir string, plan session.Plan, rawPath string) (err error) {
	if path := plan.Recording.Paths[0]; phy.Is(path) {
		if plan, err = phy.Plan(path, rawPath, plan.Recording.Options); err != nil {
			return err
		}
	}
	return session.Create(dir, plan)
}

// madeOf tells whether a session was made of path. One whose recording has moved there is relinked.
func madeOf(dir string, plan session.Plan, path string) bool {
	path, err := filepath.Abs(path)
	if plan.Imported != "" {
		return plan.Imported == path
	}
	return err == nil && (slices.Contains(plan.Recording.Paths, path) || session.Relink(dir, path) == nil)
}

// overlay replaces stored facts by those that are given.
func overlay(stored, given recording.Options) recording.Options {
	return recording.Options{
		Probe: cmp.Or(given.Probe, stored.Probe), Rate: cmp.Or(given.Rate, stored.Rate), Channels: cmp.Or(given.Channels, stored.Channels),
		DType: cmp.Or(given.DType, stored.DType), Offset: cmp.Or(given.Offset, stored.Offset), UVPerBit: cmp.Or(given.UVPerBit, stored.UVPerBit),
		Stream: cmp.Or(given.Stream, stored.Stream), Trust: stored.Trust,
	}
}
