package process

import (
	"cmp"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const (
	// buffer is also the usual size of a pipe.
	buffer = 64 << 10
	// wideBuffer is for a command that has filled the usual one.
	wideBuffer = 512 << 10
)

var buffers = sync.Pool{New: func() any { return new([buffer]byte) }}

// A relay passes on what is read into buf. Once it has a spare buffer, one is
// written while the other is filled.
type relay struct {
	output     io.Writer
	buf, spare []byte
	writing    errgroup.Group
	onFailure  func() error // ends the command, which may print nothing more
}

// pass writes the first n bytes of buf.
func (r *relay) pass(n int) error {
	chunk := r.buf[:n]
	if r.spare == nil {
		_, err := r.output.Write(chunk)
		return err
	}
	if err := r.writing.Wait(); err != nil {
		return err
	}
	r.buf, r.spare = r.spare, r.buf
	r.writing.Go(func() error {
		_, err := r.output.Write(chunk)
		if err != nil {
			go r.onFailure() //nolint:errcheck // Wait reports it
		}
		return err
	})
	return nil
}

// copy carries the command's output to c.Output, tells Wait when that is done,
// and then carries what background processes write to c.Late.
func (p *Process) copy(c Command) {
	defer p.pipe.Close()
	pooled := buffers.Get().(*[buffer]byte)
	defer buffers.Put(pooled)
	out := &relay{output: c.Output, buf: pooled[:], onFailure: p.Stop}

	leftovers, err := p.copyUntilDrained(out)
	err = cmp.Or(out.writing.Wait(), err)
	if err != nil {
		p.pipe.Close()
		_ = p.Stop() // Wait reports it
		p.copied <- copied{err: err}
		return
	}
	p.copied <- copied{leftovers: leftovers}
	if leftovers {
		// Closing the pipe instead would kill them with SIGPIPE.
		p.copyLate(c.Late(), pooled[:])
	}
}

// copyUntilDrained copies to the end of the pipe, or until the deadline that
// Wait sets. It reports whether some process still holds the pipe then.
func (p *Process) copyUntilDrained(out *relay) (leftovers bool, err error) {
	err = p.copyToEnd(out)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return false, err
	}
	if err := p.pipe.SetReadDeadline(time.Time{}); err != nil {
		return false, err
	}
	if err := p.copyUnread(out); err != nil {
		return false, err
	}
	poll := []unix.PollFd{{Events: unix.POLLIN}}
	p.control(func(fd uintptr) {
		poll[0].Fd = int32(fd)
		_, _ = unix.Poll(poll, 0) // with no events, a writer is taken to remain
	})
	if hasWriters(poll[0].Revents) {
		return true, nil
	}
	return false, p.copyToEnd(out)
}

// hasWriters reads poll's events for a pipe. At its end Linux gives POLLHUP
// alone, or with POLLIN if bytes remain, and macOS always gives both.
func hasWriters(events int16) bool { return events&unix.POLLHUP == 0 }

func (p *Process) copyToEnd(out *relay) error {
	for {
		n, err := p.pipe.Read(out.buf)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := out.pass(n); err != nil {
			return err
		}
		if n == buffer && out.spare == nil {
			p.control(widen)
			out.buf, out.spare = make([]byte, wideBuffer/2), make([]byte, wideBuffer/2)
		}
	}
}

// copyUnread copies the bytes that are in the pipe now. They belong to the
// command's own output, however slowly that is taken.
func (p *Process) copyUnread(out *relay) (err error) {
	var unread int
	p.control(func(fd uintptr) { unread, err = unix.IoctlGetInt(int(fd), unreadRequest) })
	if err != nil {
		return err
	}
	for unread > 0 {
		n, err := p.pipe.Read(out.buf[:min(unread, len(out.buf))])
		if err != nil {
			return err
		}
		if err := out.pass(n); err != nil {
			return err
		}
		unread -= n
	}
	return nil
}

func (p *Process) copyLate(late io.WriteCloser, buf []byte) {
	defer late.Close()
	for {
		n, err := p.pipe.Read(buf)
		if err != nil {
			p.s.forgetIfEmpty(p.id)
			return
		}
		_, _ = late.Write(buf[:n]) // the writers must not block, whatever becomes of their output
	}
}

// control gives use the pipe's descriptor.
func (p *Process) control(use func(fd uintptr)) {
	if raw, err := p.pipe.SyscallConn(); err == nil {
		_ = raw.Control(use) // only copy closes the pipe
	}
}
