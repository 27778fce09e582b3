package tui

import (
	"image"
	"slices"

	tea "charm.land/bubbletea/v2"

	"winnow/ui/chart"
)

// gesture is something done with the mouse.
type gesture int

const (
	click      gesture = iota
	otherClick         // the right button, or with ctrl
	drag
	wheelUp
	wheelDown
)

// target is a place in the last frame that answers a gesture.
type target struct {
	place   image.Rectangle
	gesture gesture
	answer  func(at image.Point)
}

// on makes c answer a gesture, in its own coordinates. What is drawn later takes precedence.
func (a *app) on(c chart.Canvas, gesture gesture, answer func(at image.Point)) {
	a.targets = append(a.targets, target{c.Place(), gesture, answer})
}

func (a *app) onWheel(c chart.Canvas, scroll func(by int)) {
	a.on(c, wheelUp, func(image.Point) { scroll(-1) })
	a.on(c, wheelDown, func(image.Point) { scroll(1) })
}

func (a *app) mouse(msg tea.MouseMsg) {
	mouse := msg.Mouse()
	var made gesture
	switch msg.(type) {
	case tea.MouseClickMsg:
		if mouse.Button != tea.MouseLeft || mouse.Mod != 0 {
			made = otherClick
		}
	case tea.MouseMotionMsg:
		made = drag
	case tea.MouseWheelMsg:
		if made = wheelDown; mouse.Button == tea.MouseWheelUp || mouse.Button == tea.MouseWheelLeft {
			made = wheelUp
		}
	default:
		return
	}
	at := image.Pt(mouse.X, mouse.Y)
	for _, target := range slices.Backward(a.targets) {
		if target.gesture == made && at.In(target.place) {
			target.answer(at.Sub(target.place.Min))
			return
		}
	}
}
