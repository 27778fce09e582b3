package compute

// The launches of the signal kernels. Each grid follows the tile that its shader describes.

func (k Decode) onGPU(l launcher) {
	l.launch("decode", spread(ceilDiv(k.Columns, 64)*ceilDiv(k.Samples, 64)),
		words(boolWord(k.Float), k.Columns, k.Samples, k.Out.Stride),
		[]*memory{k.Frames.memory, k.RowOf.memory, k.Out.memory})
}

func (k Filter) onGPU(l launcher) {
	l.launch("filter", spread(k.Rows*ceilDiv(k.Samples, 2048)),
		words(k.Rows, k.Phases, k.Samples, k.In.Stride, k.Out.Stride, k.Length, k.TapStride, boolWord(k.Square)),
		[]*memory{k.In.memory, k.Out.memory, k.Taps.memory})
}

func (k Reference) onGPU(l launcher) {
	const threads, held, maxLanes = 256, 24, 16
	if k.Sets.Len() == 0 {
		return
	}
	lanes := 1 // enough to hold a set of the mean size
	for lanes < maxLanes && lanes*held*k.Sets.Len()*k.Signal.Stride < k.Signal.Len()-k.Signal.Stride {
		lanes *= 2
	}
	l.launch("reference", spread(k.Sets.Len()*ceilDiv(k.Samples, threads/lanes)),
		words(k.Sets.Len(), k.Samples, k.Signal.Stride, lanes, floatWord(k.Width)),
		[]*memory{k.Signal.memory, k.Sets.memory})
}

func (k Mix) onGPU(l launcher) {
	l.launch("mix", spread(ceilDiv(k.Band.Rows, 8*BandBlock)*ceilDiv(k.Samples, 256)),
		words(k.Band.Rows, k.Band.Width, k.Samples, k.In.Stride, k.Out.Stride),
		[]*memory{k.In.memory, k.Out.memory, k.Band.First.memory, k.Band.Weights.memory})
}
