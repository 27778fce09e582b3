package recording

// check reads the first frame, so that an unreadable file is refused at once.
func check(rec *reader, _ stream, _ Options) error {
	return rec.ReadFrames(make([]byte, rec.info.FrameBytes()), 0)
}
