package compute

// SelfTest is shaders/selftest.comp: Y ← Scale·Y + X + Offset.
type SelfTest struct {
	X, Y          Buffer[uint32]
	Count         int
	Scale, Offset uint32
}

func (k SelfTest) onCPU(*scratch) {
	x, y := k.X.Host(), k.Y.Host()
	for i := range k.Count {
		y[i] = k.Scale*y[i] + x[i] + k.Offset
	}
}

func (k SelfTest) onGPU(l launcher) {
	l.launch("selftest", spread(ceilDiv(k.Count, 64)), [2]uint32{uint32(k.Count), k.Offset},
		[]*memory{k.X.memory, k.Y.memory}, int(k.Scale))
}

// Misuse launches selftest wrongly.
type Misuse struct {
	Shader    string
	Groups    [3]int
	Constants any
}

func (Misuse) onCPU(*scratch) {}
func (k Misuse) onGPU(l launcher) {
	l.launch(k.Shader, k.Groups, k.Constants, []*memory{nil, nil})
}

// Shorten hides the end of a buffer from the kernels that go by its length.
func Shorten[T any](b Buffer[T], n int) Buffer[T] { return Buffer[T]{b.memory, n} }
