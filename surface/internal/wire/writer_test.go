package wire

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/synctest"
)

func put(w *Writer, pace Pace, frame string) bool { return w.Put(pace, frame, "", "", nil, "") }

func run(w *Writer) <-chan error {
	done := make(chan error, 1)
	go func() { done <- w.Run() }()
	return done
}

func TestNothingOvertakesALoneFrame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		w := NewWriter(&out)
		done := run(w)
		if !put(w, Lone, "a") || put(w, Lone, "b") || put(w, Prompt, "c") {
			t.Fatal("only the first frame is its caller's to write")
		}
		w.Close()
		if synctest.Wait(); out.Len() > 0 || len(done) > 0 {
			t.Fatalf("Run went ahead, with %q", &out)
		}
		w.Flush()
		if err := <-done; err != nil || out.String() != "abc" {
			t.Errorf("wrote %q, %v", &out, err)
		}
	})
}

func TestOnlyASmallFrameOnAnIdleWriterIsLone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, dst := io.Pipe()
		w := NewWriter(dst)
		if w.Put(Lone, "", "", "", make([]byte, loneSize+1), "") {
			t.Error("a large frame was left to its caller")
		}
		if put(w, Lone, "a") {
			t.Error("a frame overtook the queue")
		}
		done := run(w)
		if synctest.Wait(); put(w, Lone, "b") {
			t.Error("a frame overtook a write")
		}
		_ = r.Close()
		<-done
	})
}

func TestRunReturnsTheErrorOfALoneFrame(t *testing.T) {
	r, dst := io.Pipe()
	_ = r.Close()
	w := NewWriter(dst)
	done := run(w)
	if put(w, Lone, "a") {
		w.Flush()
	}
	if err := <-done; !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
