package tui

import (
	"context"
	"errors"
	"image"
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"winnow/compute"
	"winnow/themes"
	"winnow/ui/chart"
	"winnow/ui/tui/look"
)

// The smallest terminal that is drawn on.
const (
	leastWidth  = 40
	leastHeight = 12
)

// screen is what fills the terminal.
type screen interface {
	// input takes a key press or pasted text.
	input(msg tea.Msg)
	// sync starts the background work that the screen's state calls for.
	sync()
	draw(c chart.Canvas)
}

// app is the one Bubble Tea model.
type app struct {
	ctx    context.Context
	cfg    Config
	screen screen
	bench  *workbench // the screen, once something is open
	device *lazyDevice

	size           image.Point
	frame          chart.Canvas // reused, as is rendered: a garbage collection delays a frame
	rendered       []byte
	profile        colorprofile.Profile
	darkBackground bool
	look           *look.Look

	commands []tea.Cmd // gathered during one Update
	targets  []target  // of the mouse, in the last frame

	outcome Outcome
	failure error
}

func newApp(ctx context.Context, cfg Config) *app {
	a := &app{ctx: ctx, cfg: cfg, darkBackground: true, device: &lazyDevice{open: cfg.OpenDevice}}
	if a.device.open == nil {
		a.device.open = func() (compute.Device, error) { return compute.CPU(), nil }
	}
	a.restyle()
	return a
}

// Init implements tea.Model.
func (a *app) Init() tea.Cmd {
	if a.cfg.Path == "" {
		a.screen = newPicker(a)
	} else {
		a.launch(request{path: a.cfg.Path, options: a.cfg.Recording}, a.fail)
	}
	a.commands = append(a.commands, tea.RequestBackgroundColor)
	return a.flush()
}

// Update implements tea.Model.
func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case apply:
		msg()
	case delayed:
		a.commands = append(a.commands, msg.command())
	case tea.WindowSizeMsg:
		a.size, a.frame = image.Pt(msg.Width, msg.Height), chart.New(msg.Width, msg.Height)
	case tea.ColorProfileMsg:
		a.profile = msg.Profile
		a.restyle()
	case tea.BackgroundColorMsg:
		a.darkBackground = msg.IsDark()
		a.restyle()
	case tea.MouseMsg:
		a.mouse(msg)
	case tea.KeyPressMsg:
		if msg.String() == interruptKey {
			a.interrupt()
		} else {
			a.screen.input(msg)
		}
	case tea.PasteMsg:
		a.screen.input(msg)
	}
	return a, a.flush()
}

func (a *app) flush() tea.Cmd {
	a.screen.sync()
	commands := a.commands
	a.commands = nil
	return tea.Batch(commands...)
}

// View implements tea.Model.
func (a *app) View() tea.View {
	c := a.frame
	c.Clear()
	a.targets = a.targets[:0]
	if c.W < leastWidth || c.H < leastHeight {
		c.Centered("Make the terminal larger, or press q.", a.look.Muted)
	} else {
		a.screen.draw(c)
	}
	a.look.Paint(c)
	a.rendered = c.Render(a.rendered[:0], a.look.ASCII)
	return tea.View{Content: string(a.rendered), AltScreen: true, MouseMode: tea.MouseModeCellMotion}
}

func (a *app) restyle() {
	a.look = look.New(a.cfg.Theme, a.profile, a.darkBackground, a.cfg.ASCII)
}

func (a *app) nextTheme() string {
	next := themes.Names[(slices.Index(themes.Names, a.cfg.Theme.Name)+1)%len(themes.Names)]
	a.cfg.Theme, _ = themes.Load(next) // a built-in name cannot fail
	a.restyle()
	return next
}

// quit leaves, once what is on its way to the disk is there.
func (a *app) quit() {
	if a.bench != nil && a.bench.writing() {
		a.bench.leaving = true
		return
	}
	a.commands = append(a.commands, tea.Quit)
}

func (a *app) interrupt() {
	a.outcome.Interrupted = true
	a.quit()
}

func (a *app) fail(err error) {
	a.failure = err
	a.quit()
}

// close runs after the terminal has been given back.
func (a *app) close() error {
	var err error
	if a.bench != nil {
		a.outcome.Farewell, err = a.bench.close(a.outcome.Interrupted)
	}
	return errors.Join(err, a.device.close())
}
