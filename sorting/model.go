package sorting

import "winnow/sorting/spikes"

// Model is what Learn finds.
type Model struct {
	Space *spikes.Space
}
