package recording

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
)

// Fingerprint identifies a recording by its shape and by frames from its start, its end and
// between. It survives moving, renaming and lossless compression. Sessions store it, so its
// definition never changes.
func Fingerprint(rec Recording) (string, error) {
	const pieces, pieceFrames = 5, 256
	info := rec.Info()
	frames := min(pieceFrames, info.Samples)
	hash := sha256.New()
	hash.Write(fmt.Appendf(nil, "%d %d %d\n", info.Samples, info.Columns, info.Type.Bytes()))
	piece := make([]byte, int(frames)*info.FrameBytes())
	for i := range int64(pieces) {
		err := rec.ReadFrames(piece, (info.Samples-frames)*i/(pieces-1))
		if _, notFinite := errors.AsType[*SampleError](err); err != nil && !notFinite {
			return "", err
		}
		hash.Write(piece)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16]), nil
}
