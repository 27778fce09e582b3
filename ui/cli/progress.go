package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"winnow/session"
	"winnow/sorting"
)

// progress shows a job: a bar that redraws itself on a terminal, or now and then a line in a log.
// It writes from a goroutine of its own, so a stalled terminal or connection does not hold the job up.
type progress struct {
	out      *os.File
	terminal bool
	wake     chan struct{}
	done     chan struct{}

	mutex  sync.Mutex
	lines  []string // not yet written
	bar    string
	closed bool

	stage   sorting.Stage // of the last update that was shown
	shownAt time.Time
}

func newProgress(out *os.File) *progress {
	p := &progress{out: out, terminal: isTerminal(out), wake: make(chan struct{}, 1), done: make(chan struct{})}
	go p.write()
	return p
}

// change runs do on the state, and has the outcome written.
func (p *progress) change(do func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	do()
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// update is for one goroutine at a time.
func (p *progress) update(now session.Progress) {
	const cells = 24
	interval := 10 * time.Second
	if p.terminal {
		interval = 100 * time.Millisecond
	}
	if now.Stage == p.stage && time.Since(p.shownAt) < interval {
		return
	}
	p.stage, p.shownAt = now.Stage, time.Now()
	if !p.terminal {
		p.notice(describeProgress(now))
		return
	}
	filled := min(max(int(now.Overall*cells), 0), cells)
	p.change(func() {
		p.bar = "[" + strings.Repeat("#", filled) + strings.Repeat(".", cells-filled) + "] " + describeProgress(now)
	})
}

// notice adds a line above the bar.
func (p *progress) notice(text string) {
	p.change(func() { p.lines = append(p.lines, session.Printable(text)+"\n") })
}

// close takes the bar away, and waits until all is written.
func (p *progress) close() {
	p.change(func() { p.bar, p.closed = "", true })
	<-p.done
}

func (p *progress) write() {
	defer close(p.done)
	for closed := false; !closed; {
		<-p.wake
		p.mutex.Lock()
		text, bar := strings.Join(p.lines, ""), p.bar
		p.lines, closed = nil, p.closed
		p.mutex.Unlock()
		if p.terminal {
			if width, _, err := term.GetSize(p.out.Fd()); err == nil && width > 1 {
				bar = ansi.Truncate(bar, width-1, "")
			}
			text = "\r" + ansi.EraseLineRight + text + bar
		}
		fmt.Fprint(p.out, text)
	}
}

func describeProgress(p session.Progress) string {
	text := fmt.Sprintf("%.0f%% %s", 100*p.Overall, p.Stage)
	if p.Units > 0 {
		text += ", " + session.CountGrouped(p.Units, "unit")
	}
	if p.Left > 0 {
		text += ", " + max(p.Left, time.Second).Round(time.Second).String() + " left"
	}
	return text
}
