package spikes

// Drift is the estimated movement of the tissue along each shank.
type Drift struct {
	First      int64 // sample at which the first time bin starts
	BinSamples int64
	Bins       int
	Groups     []GroupDrift // by Site.Group
}

// GroupDrift is the movement along one shank. It is empty where drift correction is off.
type GroupDrift struct {
	DepthsUM []float32 // increasing
	ShiftUM  []float32 // Bins × len(DepthsUM); positive when neurons move toward larger Y
}

// At interpolates the shift in µm. It is 0 for a nil Drift.
func (d *Drift) At(group int, sample int64, depthUM float32) float32 {
	if d == nil || len(d.Groups[group].DepthsUM) == 0 {
		return 0
	}
	place := min(max(float64(sample-d.First)/float64(d.BinSamples)-0.5, 0), float64(d.Bins-1))
	bin := int(place)
	late := float32(place - float64(bin))
	return d.InBin(group, bin, depthUM)*(1-late) + d.InBin(group, min(bin+1, d.Bins-1), depthUM)*late
}

// InBin interpolates the shift along a group that has an estimate.
func (d *Drift) InBin(group, bin int, depthUM float32) float32 {
	g := &d.Groups[group]
	depths := len(g.DepthsUM)
	below := 0
	for below+2 < depths && g.DepthsUM[below+1] < depthUM {
		below++
	}
	above := min(below+1, depths-1)
	var up float32
	if above > below {
		up = min(max((depthUM-g.DepthsUM[below])/(g.DepthsUM[above]-g.DepthsUM[below]), 0), 1)
	}
	return g.ShiftUM[bin*depths+below]*(1-up) + g.ShiftUM[bin*depths+above]*up
}
