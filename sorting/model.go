package sorting

import (
	"bytes"
	"encoding/gob"
	"fmt"

	"winnow/sorting/preprocess"
	"winnow/sorting/pursuit"
	"winnow/sorting/spikes"
	"winnow/sorting/template"
)

// Model is what Learn finds: how to condition the recording, its drift, and the units' templates.
type Model struct {
	Space *spikes.Space

	span      spikes.Span
	plan      *preprocess.Plan // nil if no channel is alive
	curves    template.Curves
	templates []template.Template
	rounds    int // of clustering done
}

// Units is the number of templates. Some may end up with no spikes.
func (m *Model) Units() int { return len(m.templates) }

// Span is the part of the recording that is sorted.
func (m *Model) Span() spikes.Span { return m.span }

func (m *Model) bank() *pursuit.Bank { return &pursuit.Bank{Curves: &m.curves, Templates: m.templates} }

// modelVersion changes with the meaning of any field of a savedModel.
const modelVersion = 1

// savedModel is a Model in sessions. Its fields, and those of their types, are matched by name.
type savedModel struct {
	Version   int
	Space     *spikes.Space
	Span      spikes.Span
	Plan      *preprocess.Plan
	Curves    template.Curves
	Templates []template.Template
	Rounds    int
}

// MarshalBinary encodes the model.
func (m *Model) MarshalBinary() ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(savedModel{modelVersion, m.Space, m.span, m.plan, m.curves, m.templates, m.rounds})
	return encoded.Bytes(), err
}

// UnmarshalBinary decodes what MarshalBinary wrote.
func (m *Model) UnmarshalBinary(data []byte) error {
	var saved savedModel
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&saved); err != nil {
		return fmt.Errorf("reading the sorter's model: %w", err)
	}
	if saved.Version != modelVersion {
		return fmt.Errorf("the sorter's model has version %d, and this Winnow reads version %d", saved.Version, modelVersion)
	}
	*m = Model{saved.Space, saved.Span, saved.Plan, saved.Curves, saved.Templates, saved.Rounds}
	return nil
}
