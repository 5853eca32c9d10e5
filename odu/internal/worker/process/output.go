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
	buffer     = 64 << 10
	wideBuffer = 512 << 10
)

// A relay passes on what is read into buf. Once it has another buffer, one is
// written while the other is filled.
type relay struct {
	output     io.Writer
	buf, other []byte
	writing    errgroup.Group
	failed     func() error // ends a command that may print nothing more
}

func (r *relay) pass(n int) error {
	chunk := r.buf[:n]
	if r.other == nil {
		_, err := r.output.Write(chunk)
		return err
	}
	if err := r.writing.Wait(); err != nil {
		return err
	}
	r.buf, r.other = r.other, r.buf
	r.writing.Go(func() error {
		_, err := r.output.Write(chunk)
		if err != nil {
			go r.failed() //nolint:errcheck // Wait reports it
		}
		return err
	})
	return nil
}

var buffers = sync.Pool{New: func() any { return new([buffer]byte) }}

func (p *Process) copy(c Command) {
	defer p.pipe.Close()
	pooled := buffers.Get().(*[buffer]byte)
	defer buffers.Put(pooled)
	out := relay{output: c.Output, buf: pooled[:], failed: p.Stop}

	// After the deadline, owed counts the bytes that were in the pipe at that
	// moment. They belong to Output however slowly it takes them.
	var done copied
	for owed := -1; owed != 0 && done.err == nil; {
		chunk := out.buf
		if owed > 0 {
			chunk = chunk[:min(owed, len(chunk))]
		}
		n, err := p.pipe.Read(chunk)
		switch {
		case errors.Is(err, io.EOF):
			p.copied <- copied{err: out.writing.Wait()}
			return
		case errors.Is(err, os.ErrDeadlineExceeded):
			p.control(func(fd uintptr) { owed, err = unix.IoctlGetInt(int(fd), unreadRequest) })
			done.err = errors.Join(err, p.pipe.SetReadDeadline(time.Time{}))
		case err != nil:
			done.err = err
		default:
			done.err = out.pass(n)
			if owed > 0 {
				owed -= n
			} else if n == buffer && out.other == nil {
				p.control(widen)
				out.buf, out.other = make([]byte, wideBuffer/2), make([]byte, wideBuffer/2)
			}
		}
	}
	if done.err = cmp.Or(out.writing.Wait(), done.err); done.err != nil {
		p.pipe.Close()
		_ = p.Stop() // Wait reports it
		p.copied <- done
		return
	}
	p.control(func(fd uintptr) {
		poll := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		_, _ = unix.Poll(poll, 0)
		done.leftovers = poll[0].Revents != unix.POLLHUP
	})
	if p.copied <- done; !done.leftovers {
		return
	}
	// Closing the pipe would kill the leftovers with SIGPIPE.
	late := c.Late()
	defer late.Close()
	for {
		n, err := p.pipe.Read(pooled[:])
		if err != nil {
			p.s.forgetIfEmpty(p.id)
			return
		}
		_, _ = late.Write(pooled[:n])
	}
}

func (p *Process) control(use func(fd uintptr)) {
	if raw, err := p.pipe.SyscallConn(); err == nil {
		_ = raw.Control(use) // only copy closes the pipe
	}
}
