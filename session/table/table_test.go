package table

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"winnow/session"
)

func TestWrite(t *testing.T) {
	numbers := []float64{3e6, -0.25, math.NaN(), math.Inf(1)}
	columns := []session.Column{
		{Name: "n", Number: func(u *session.Unit) float64 { return numbers[u.ID] }},
		{Name: "note", Text: func(u *session.Unit) string { return u.Note }},
	}
	var units []*session.Unit
	for id, note := range []string{"plain, \"quoted\"", "=cmd|'/c calc'!A1", " -1;@x", "a-b"} {
		unit := &session.Unit{Note: note}
		unit.ID, units = int32(id), append(units, unit)
	}
	var text strings.Builder
	if err := Write(&text, ',', columns, units); err != nil {
		t.Fatal(err)
	}
	if want := "n,note\n3000000,\"plain, \"\"quoted\"\"\"\n-0.25,'=cmd|'/c calc'!A1\n,' -1;'@x\n,a-b\n"; text.String() != want {
		t.Errorf("got\n%swant\n%s", &text, want)
	}
}

func TestGuardProperty(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune(`=+-@＝;'" a`))).Draw(t, "text")
		guarded := Guard(text)
		for cell := range strings.SplitSeq(guarded, ";") {
			if strings.IndexAny(strings.TrimLeft(cell, ` "`), "=+-@＝") == 0 {
				t.Fatalf("%q has the formula %q", guarded, cell)
			}
		}
		if back := Unguard(guarded); back != text {
			t.Fatalf("%q comes back as %q", guarded, back)
		}
	})
}
