package cli

import (
	"io"
	"os"
	"strings"
	"testing"
)

func TestProgressOutrunsAStalledReaderAndLosesNoNotice(t *testing.T) {
	const notices = 2000 // far more than a pipe holds
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	p, line := newProgress(writer), strings.Repeat("x", 1000)
	for range notices {
		p.notice(line)
	}
	go func() {
		defer writer.Close()
		p.close()
	}()
	if got, err := io.ReadAll(reader); err != nil || string(got) != strings.Repeat(line+"\n", notices) {
		t.Errorf("%d bytes arrived: %v", len(got), err)
	}
}
