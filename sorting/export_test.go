package sorting

import "winnow/sorting/spikes"

// Over gives a model's units to be matched in another part of its recording.
func (m *Model) Over(span spikes.Span) *Model {
	moved := *m
	moved.span = span
	return &moved
}
