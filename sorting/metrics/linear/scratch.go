package linear

import (
	"math/bits"
	"sync"
)

// Scratch lends working memory, since a fresh page costs more than the arithmetic done on it.
// The zero value is ready for one goroutine.
type Scratch struct{ borrowed []*[]float32 }

// spare holds buffers by the logarithm of their size.
var spare [bits.UintSize]sync.Pool

// Take gives n values that hold anything, and are valid until Release. A nil Scratch gives them for good.
func (s *Scratch) Take(n int) []float32 {
	if s == nil {
		return make([]float32, n)
	}
	class := bits.Len(uint(max(n, 1) - 1))
	buffer, _ := spare[class].Get().(*[]float32)
	if buffer == nil {
		buffer = new(make([]float32, 1<<class))
	}
	s.borrowed = append(s.borrowed, buffer)
	return (*buffer)[:n:n]
}

// Release hands back all that was taken.
func (s *Scratch) Release() {
	for _, buffer := range s.borrowed {
		spare[bits.Len(uint(len(*buffer)-1))].Put(buffer)
	}
	s.borrowed = nil
}
