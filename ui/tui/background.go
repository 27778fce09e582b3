package tui

import (
	"context"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
)

// apply is a message that carries the result of background work into the model.
type apply func()

// delayed is a message that asks for then to be applied later.
type delayed struct {
	wait time.Duration
	then apply
}

func (d delayed) command() tea.Cmd {
	return tea.Tick(d.wait, func(time.Time) tea.Msg { return d.then })
}

func (a *app) after(wait time.Duration, then apply) {
	a.commands = append(a.commands, func() tea.Msg { return delayed{wait, then} })
}

// crew is background work that shares something which is closed in the end, such as a session's
// mapped files.
type crew struct {
	app     *app
	ctx     context.Context
	dismiss context.CancelFunc // cancels the work and drops its results
	working sync.RWMutex
}

func (a *app) newCrew() *crew {
	ctx, cancel := context.WithCancel(a.ctx)
	return &crew{app: a, ctx: ctx, dismiss: cancel}
}

// disband dismisses the crew and waits until none of its work is running.
func (c *crew) disband() {
	c.dismiss()
	c.working.Lock()
	c.working.Unlock() //nolint:staticcheck,gocritic // taking the lock is the wait
}

// background runs work on another goroutine, where it must not touch the model, and then passes its
// result to then, which may.
func background[T any](c *crew, work func(context.Context) (T, error), then func(T, error)) {
	c.app.commands = append(c.app.commands, func() tea.Msg {
		c.working.RLock()
		defer c.working.RUnlock()
		if c.ctx.Err() != nil {
			return nil
		}
		value, err := work(c.ctx)
		return apply(func() {
			if c.ctx.Err() == nil {
				then(value, err)
			}
		})
	})
}

// chore is background for work that gives no value.
func chore(c *crew, work func(context.Context) error, then func(error)) {
	background(c, func(ctx context.Context) (struct{}, error) { return struct{}{}, work(ctx) }, func(_ struct{}, err error) { then(err) })
}

// latest holds the result of the newest of a series of requests. One runs at a time; when another is
// wanted meanwhile, it is cancelled and its result is dropped.
type latest[K comparable, V any] struct {
	value V
	err   error
	ready bool // value and err are set, if perhaps for an earlier key

	held, wanted K
	running      *attempt[K]
}

type attempt[K comparable] struct {
	key       K
	crew      *crew
	cancel    context.CancelFunc
	overtaken bool
}

// fresh reports whether the result is the one that was last asked for.
func (l *latest[K, V]) fresh() bool { return l.ready && l.held == l.wanted }

// want asks for the result that belongs to key. It is meant to be called on every sync.
func (l *latest[K, V]) want(c *crew, key K, work func(context.Context) (V, error)) {
	l.wanted = key
	if l.running != nil && l.running.crew == c {
		if l.running.key != key {
			l.stop()
		}
		return
	}
	if l.fresh() {
		return
	}
	ctx, cancel := context.WithCancel(c.ctx)
	this := &attempt[K]{key: key, crew: c, cancel: cancel}
	l.running = this
	background(c, func(context.Context) (V, error) { return work(ctx) }, func(value V, err error) {
		cancel()
		l.running = nil
		if !this.overtaken {
			l.value, l.err, l.held, l.ready = value, err, key, true
		}
	})
}

// stop abandons the request that is running.
func (l *latest[K, V]) stop() {
	if l.running != nil {
		l.running.overtaken = true
		l.running.cancel()
	}
}
