package process_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/process"
)

var errFull = errors.New("the disk is full")

// filling fails the write that fills it.
type filling struct {
	got  []byte
	room int
}

func (f *filling) Write(p []byte) (int, error) {
	f.got = append(f.got, p...)
	if len(f.got) >= f.room {
		return 0, errFull
	}
	return len(p), nil
}

func TestABusyCommandsOutputKeepsItsOrderAndItsLastFailureEndsIt(t *testing.T) {
	var want []byte
	for i := range 1_000_000 {
		want = strconv.AppendInt(want, int64(i), 10)
	}
	dir := t.TempDir()
	s, err := process.NewSupervisor()
	err = errors.Join(err, os.WriteFile(filepath.Join(dir, "text"), want, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, then := range []string{"sleep 600", "true"} {
		out := &filling{room: len(want)}
		p, err := s.Start(process.Command{
			Path: "/bin/sh", Args: []string{"sh", "-c", "cat text; " + then}, Dir: dir, Env: environ.Current(), Output: out,
		})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := p.Wait(); !errors.Is(err, errFull) || !bytes.Equal(out.got, want) {
			t.Errorf("before %q: %v, after %d of %d bytes", then, err, len(out.got), len(want))
		}
	}
}
