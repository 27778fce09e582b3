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
)

// progress shows a job on stderr: a bar that redraws itself on a terminal, or now and then a line in a log.
type progress struct {
	mutex    sync.Mutex
	terminal bool
	bar      string // on the screen now
	last     session.Progress
	shownAt  time.Time
}

func newProgress() *progress { return &progress{terminal: isTerminal(os.Stderr)} }

func (p *progress) update(now session.Progress) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	interval := 10 * time.Second
	if p.terminal {
		interval = 100 * time.Millisecond
	}
	if now.Stage == p.last.Stage && time.Since(p.shownAt) < interval {
		return
	}
	p.last, p.shownAt = now, time.Now()
	if !p.terminal {
		fmt.Fprintln(os.Stderr, describeProgress(now))
		return
	}
	const cells = 24
	filled := min(max(int(now.Overall*cells), 0), cells)
	p.bar = "[" + strings.Repeat("#", filled) + strings.Repeat(".", cells-filled) + "] " + describeProgress(now)
	if width, _, err := term.GetSize(os.Stderr.Fd()); err == nil && width > 1 {
		p.bar = ansi.Truncate(p.bar, width-1, "")
	}
	fmt.Fprint(os.Stderr, "\r"+p.bar+ansi.EraseLineRight)
}

// notice writes a line above the bar.
func (p *progress) notice(text string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.erase()
	say(os.Stderr, "%s", text)
	fmt.Fprint(os.Stderr, p.bar)
}

// finish takes the bar away.
func (p *progress) finish() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.erase()
	p.bar = ""
}

func (p *progress) erase() {
	if p.bar != "" {
		fmt.Fprint(os.Stderr, "\r"+ansi.EraseLineRight)
	}
}

func describeProgress(p session.Progress) string {
	text := fmt.Sprintf("%.0f%% %s", 100*p.Overall, p.Stage)
	if p.Units > 0 {
		text += ", " + count(p.Units, "unit")
	}
	if p.Left > 0 {
		text += ", " + max(p.Left, time.Second).Round(time.Second).String() + " left"
	}
	return text
}
