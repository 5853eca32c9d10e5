package stdio

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
)

const (
	maxSkipped  = 1 << 20 // output before the greeting
	quotedBytes = 400     // how much of its end an error shows
)

// AwaitGreeting reads link up to the server's [Greeting], skipping at most
// 1 MiB of whatever a shell printed first, and returns the link from there on.
// On failure it closes link, and its error quotes the last of that output.
func AwaitGreeting(ctx context.Context, link io.ReadWriteCloser) (io.ReadWriteCloser, error) {
	r := bufio.NewReader(link)
	done := make(chan error, 1)
	go func() { done <- readGreeting(r) }()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		err = fmt.Errorf("no greeting from the server: %w", ctx.Err())
	}
	if err != nil {
		_ = link.Close() // err says more
		return nil, err
	}
	return struct {
		io.Reader
		io.WriteCloser
	}{r, link}, nil
}

func readGreeting(r *bufio.Reader) error {
	var seen []byte
	lineStart := 0
	for len(seen) <= maxSkipped {
		part, err := r.ReadSlice('\n')
		seen = append(seen, part...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil {
			return noGreeting(err, seen)
		}
		// A login banner need not end its last line, so the greeting may start within one.
		line := seen[lineStart:]
		if i := bytes.LastIndex(line, []byte(`{"surfaceStdioGate"`)); i >= 0 {
			return checkGreeting(line[i:])
		}
		lineStart = len(seen)
	}
	return noGreeting(errors.New("1 MiB of other output came first"), seen)
}

func noGreeting(cause error, seen []byte) error {
	tail := bytes.TrimSpace(seen[max(0, len(seen)-quotedBytes):])
	if len(tail) == 0 {
		return fmt.Errorf("no greeting from the server: %w", cause)
	}
	return fmt.Errorf("no greeting from the server: %w, after %q", cause, tail)
}

func checkGreeting(line []byte) error {
	var g struct {
		Gate struct {
			V       int    `json:"v"`
			Verdict string `json:"verdict"`
		} `json:"surfaceStdioGate"`
	}
	if json.Unmarshal(line, &g) != nil || g.Gate.V != 1 || g.Gate.Verdict != "ready" {
		return fmt.Errorf("the server refused the link: %.400q", bytes.TrimSpace(line))
	}
	return nil
}
