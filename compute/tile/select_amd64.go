package tile

import "golang.org/x/sys/cpu"

func init() {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return
	}
	Gather, Extend = gatherAVX2, extendAVX2
	Euclidean, Scaled, Whitened, AddWeighted = euclideanAVX2, scaledAVX2, whitenedAVX2, addWeightedAVX2
	Least, Softmax, Above, Discount = leastAVX2, softmaxAVX2, aboveAVX2, discountAVX2
	AddPoints, Centre, AddOuter = addPointsAVX2, centreAVX2, addOuterAVX2
	NearBox, Reach = nearBoxAVX2, reachAVX2
	Welford, Spin = welfordAVX2, spinAVX2
}
