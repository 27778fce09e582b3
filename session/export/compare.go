package export

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"

	"winnow/session"
	"winnow/session/phy"
	"winnow/sorting/compare"
)

// side is one of two sortings that are compared.
type side struct {
	path        string
	fingerprint string // of its recording, if known
	rate        float64
	spikes      compare.Sorting
	units       map[int32]session.Given
	labels      map[int32]session.Label // as shown, whoever gave them
}

func readSide(ctx context.Context, path string, rate float64) (*side, error) {
	s := &side{path: path, units: map[int32]session.Given{}, labels: map[int32]session.Label{}}
	if phy.Is(path) {
		sorting, err := phy.Read(path, rate)
		if err != nil {
			return nil, err
		}
		s.rate, s.spikes = sorting.SampleRate, sorting.Sorting
		for _, unit := range sorting.Units {
			s.units[unit.ID], s.labels[unit.ID] = unit, cmp.Or(unit.Label, unit.SorterLabel)
		}
		return s, nil
	}
	opened, err := session.View(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	snapshot := opened.Snapshot()
	if snapshot.Provisional {
		return nil, fmt.Errorf("%s: %w", path, session.ErrProvisional)
	}
	if err := opened.Verify(ctx); err != nil {
		return nil, err
	}
	set := snapshot.Sorting.Set
	indices, units := snapshot.Assignment()
	s.fingerprint, s.rate = opened.Plan().Recording.Fingerprint, set.Space.SampleRate
	s.spikes = compare.Sorting{Times: make([]int64, len(indices)), Units: units, Spans: slices.Clone(set.Spans)}
	for i, index := range indices {
		s.spikes.Times[i] = set.Spikes[index].Time
	}
	for _, unit := range snapshot.Units() {
		s.units[unit.ID], s.labels[unit.ID] = session.Given{ID: unit.ID, Label: unit.UserLabel, Note: unit.Note}, unit.Label()
	}
	return s, nil
}

// Comparison is the agreement between two sortings.
type Comparison struct {
	a, b      *side
	agreement *compare.Agreement
}

// Compare compares two sortings, each a session or a phy folder. rate is 0 unless the user gave one.
func Compare(ctx context.Context, a, b string, rate float64) (*Comparison, error) {
	c := &Comparison{}
	work, ctx := errgroup.WithContext(ctx)
	work.Go(func() (err error) {
		c.a, err = readSide(ctx, a, rate)
		return err
	})
	work.Go(func() (err error) {
		c.b, err = readSide(ctx, b, rate)
		return err
	})
	if err := work.Wait(); err != nil {
		return nil, err
	}
	if math.Abs(c.a.rate-c.b.rate) > 1e-3*c.a.rate {
		return nil, fmt.Errorf("%s is sampled at %g Hz and %s at %g Hz, so they are not sortings of one recording", a, c.a.rate, b, c.b.rate)
	}
	c.agreement = compare.Sortings(c.a.spikes, c.b.spikes, c.a.rate)
	return c, nil
}

// pairing is a unit and its best partner in the other sorting.
type pairing struct {
	ID            int32         `json:"id"`
	Label         session.Label `json:"label"`
	Spikes        int           `json:"n_spikes"`
	Partner       *int32        `json:"partner"` // null if no spike is shared
	PartnerLabel  session.Label `json:"partner_label"`
	PartnerSpikes int           `json:"partner_n_spikes"`
	Shared        int           `json:"shared"`
	Accuracy      float64       `json:"accuracy"`
	Same          bool          `json:"same"`
}

func pairings(own, other *side, agreement *compare.Agreement) (rows []pairing, same int) {
	rows = []pairing{}
	for _, match := range agreement.A {
		row := pairing{
			ID: match.Unit, Label: own.labels[match.Unit], Spikes: match.Spikes,
			PartnerLabel: other.labels[match.Partner], PartnerSpikes: match.PartnerSpikes, Shared: match.Shared, Accuracy: match.Accuracy(),
		}
		if match.Partner >= 0 {
			row.Partner = &match.Partner
		}
		if _, row.Same = agreement.Partner(match.Unit); row.Same {
			same++
		}
		rows = append(rows, row)
	}
	return rows, same
}

func (c *Comparison) pairings() (a, b []pairing, same int) {
	a, same = pairings(c.a, c.b, c.agreement)
	b, _ = pairings(c.b, c.a, &compare.Agreement{A: c.agreement.B, B: c.agreement.A})
	return a, b, same
}

// MarshalJSON implements json.Marshaler.
func (c *Comparison) MarshalJSON() ([]byte, error) {
	a, b, same := c.pairings()
	return json.Marshal(map[string]any{
		"tolerance_ms": 1000 * compare.ToleranceSeconds,
		"same_units":   same,
		"a":            map[string]any{"path": c.a.path, "units": a},
		"b":            map[string]any{"path": c.b.path, "units": b},
	})
}

// WriteText lists the pairs by falling agreement, then the units without one, and sums up.
func (c *Comparison) WriteText(w io.Writer) error {
	const related = 0.2 // share of a unit's spikes, well above chance
	a, b, same := c.pairings()
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "A\tlabel\tspikes\tB\tlabel\tspikes\tshared\taccuracy\t")
	cells := func(id int32, label session.Label, spikes int) string {
		return fmt.Sprintf("%d\t%s\t%d", id, cmp.Or(label, "-"), spikes)
	}
	type line struct {
		accuracy float64
		text     string
	}
	var lines []line
	for n, rows := range [][]pairing{a, b} {
		for _, row := range rows {
			own, partner, figures := cells(row.ID, row.Label, row.Spikes), "-\t\t", "\t"
			if float64(row.Shared) >= related*float64(row.Spikes) {
				partner, figures = cells(*row.Partner, row.PartnerLabel, row.PartnerSpikes), fmt.Sprintf("%d\t%.3f", row.Shared, row.Accuracy)
			} else {
				row.Accuracy = 0
			}
			if n == 1 {
				own, partner = partner, own
			}
			if l := (line{row.Accuracy, own + "\t" + partner + "\t" + figures + "\t"}); n == 0 || !slices.Contains(lines, l) {
				lines = append(lines, l)
			}
		}
	}
	slices.SortStableFunc(lines, func(x, y line) int { return cmp.Compare(y.accuracy, x.accuracy) })
	for _, l := range lines {
		fmt.Fprintln(table, l.text)
	}
	if err := table.Flush(); err != nil {
		return err
	}

	fmt.Fprintln(&text)
	for n, rows := range [][]pairing{a, b} {
		good, matched := 0, 0
		for _, row := range rows {
			if row.Label == session.Good {
				if good++; row.Same {
					matched++
				}
			}
		}
		fmt.Fprintf(&text, "%c: %s, %d units, %d good (%d of them in both)\n", 'A'+n, session.Printable([]*side{c.a, c.b}[n].path), len(rows), good, matched)
	}
	fmt.Fprintf(&text, "%d units are in both: accuracy at least %g, spikes within %g ms, over the time that both sorted.\n",
		same, compare.SameUnit, 1000*compare.ToleranceSeconds)
	if c.a.fingerprint != "" && c.b.fingerprint != "" && c.a.fingerprint != c.b.fingerprint {
		fmt.Fprintln(&text, "The two sessions were made from different recordings.")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// CarryLabels gives each unit of B, which must be a session, the label and note that a person gave the same unit in A.
// What B already has stays. The changes are ordinary edits, which undo takes back.
func (c *Comparison) CarryLabels(ctx context.Context) (summary string, err error) {
	if phy.Is(c.b.path) {
		return "", fmt.Errorf("labels are carried into a session, and %s is a phy folder: `winnow import` makes a session of it", c.b.path)
	}
	target, err := session.Open(c.b.path)
	if err != nil {
		return "", err
	}
	defer func() { err = cmp.Or(err, target.Close()) }()
	if err := target.ReadOnly(); err != nil {
		return "", err
	}
	byLabel := map[session.Label][]int32{}
	var edits []session.Edit
	var lost, differing []int32
	marked := 0
	for id, given := range c.a.units {
		if given.Label == session.Unlabelled && given.Note == "" {
			continue
		}
		marked++
		partner, same := c.agreement.Partner(id)
		unit := target.Snapshot().Unit(partner)
		switch {
		case !same || unit == nil:
			lost = append(lost, id)
			continue
		case given.Label != session.Unlabelled && unit.UserLabel == session.Unlabelled:
			byLabel[given.Label] = append(byLabel[given.Label], partner)
		case given.Label != session.Unlabelled && unit.UserLabel != given.Label:
			differing = append(differing, partner)
		}
		if given.Note != "" && unit.Note == "" {
			edits = append(edits, session.Edit{Kind: session.SetNote, Units: []int32{partner}, Note: given.Note})
		}
	}
	if marked == 0 {
		return "Nobody has labelled a unit of A, so there is nothing to carry over.", nil
	}
	slices.SortFunc(edits, func(x, y session.Edit) int { return cmp.Compare(x.Units[0], y.Units[0]) })
	notes, labels := len(edits), 0
	for _, label := range []session.Label{session.Good, session.MUA, session.Noise} {
		if units := byLabel[label]; units != nil {
			slices.Sort(units)
			edits, labels = append(edits, session.Edit{Kind: session.SetLabel, Units: units, Label: label}), labels+len(units)
		}
	}
	for _, edit := range edits {
		if _, err := target.Do(ctx, edit); err != nil {
			return "", err
		}
	}
	summary = fmt.Sprintf("Carried over to B: labels %d, notes %d.", labels, notes)
	if lost != nil {
		summary += " Units of A that B lacks: " + idList(lost) + "."
	}
	if differing != nil {
		summary += " Units of B that keep a different label of their own: " + idList(differing) + "."
	}
	return summary, nil
}

func idList(ids []int32) string {
	slices.Sort(ids)
	return strings.Trim(fmt.Sprint(ids), "[]")
}
