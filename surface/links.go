package surface

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"
)

// Client returns a client that is linked to s in memory. Its calls are encoded,
// checked and intercepted like any other. The caller must close it.
func (s *Server) Client(e *Exposure, caller Caller, opts ...ClientOption) *Client {
	if caller.Link == "" {
		caller.Link = "direct"
	}
	return NewClient(func(context.Context) (io.ReadWriteCloser, error) {
		near, far := net.Pipe()
		c, err := s.accept(context.Background(), far, e, caller)
		if err != nil {
			return nil, err
		}
		go func() { _ = c.serve(context.Background(), far) }() // the client sees how it ends
		return near, nil
	}, opts...)
}

// Serve serves each connection of l until ctx ends or the server shuts down,
// then closes l and returns nil once its links have ended. It authenticates
// nobody: use [ListenUnix], or put the surfaceapp package in front. Its callers
// are private if l has a method Private() bool that says so.
func (s *Server) Serve(ctx context.Context, l net.Listener, e *Exposure) error {
	defer l.Close()
	if err := s.Check(e); err != nil {
		return err
	}
	var links sync.WaitGroup
	linkCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-linkCtx.Done():
		case <-s.draining:
		}
		_ = l.Close() // Accept reports it
	}()
	owned, ok := l.(interface{ Private() bool })
	private := ok && owned.Private()
	for {
		link, err := l.Accept()
		switch {
		case err == nil:
			caller := Caller{Link: l.Addr().Network(), Private: private}
			if caller.Link != "unix" {
				caller.Addr = link.RemoteAddr().String()
			}
			links.Go(func() {
				if err := s.ServeConn(linkCtx, link, e, caller); err != nil && !errors.Is(err, ErrServerClosed) {
					s.Logger().Warn("link ended", "link", caller.Link, "error", err)
				}
			})
		case ctx.Err() != nil || s.isDraining():
			links.Wait()
			return nil
		case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE):
			s.Logger().Warn("cannot accept a link", "error", err)
			time.Sleep(100 * time.Millisecond)
		default:
			cancel()
			links.Wait()
			return err
		}
	}
}

// Greeting is the line with which a server on stdio says that frames follow.
// It never changes, so that any client can tell any server from a login banner.
const Greeting = `{"surfaceStdioGate":{"v":1,"verdict":"ready"}}` + "\n"

// ServeStdio writes [Greeting], then serves standard input and output as one
// private link. It calls [TakeStdout], and nothing else may read standard input.
func (s *Server) ServeStdio(ctx context.Context, e *Exposure) error {
	if err := s.Check(e); err != nil {
		return err
	}
	out, err := TakeStdout()
	if err != nil {
		return err
	}
	defer out.Close()
	if _, err := io.WriteString(out, Greeting); err != nil {
		if errors.Is(err, syscall.EPIPE) {
			return nil
		}
		return err
	}
	return s.ServeConn(ctx, Pipes(os.Stdin, out), e, Caller{Link: "stdio", Private: true})
}

// TakeStdout returns standard output for a protocol's sole use. For the rest of
// the process's life, whatever else is printed there, by a child too, goes to
// standard error, and a broken pipe is an error of the write rather than fatal.
func TakeStdout() (*os.File, error) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // unlike Ignore, children do not inherit this
	fd, err := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 3)
	if err == nil {
		err = unix.Dup2(2, 1)
	}
	if err != nil {
		return nil, fmt.Errorf("take standard output: %w", err)
	}
	return os.NewFile(uintptr(fd), "standard output"), nil
}

// Pipes joins two one-way streams, such as a child's stdout and stdin, into a link.
func Pipes(r io.ReadCloser, w io.WriteCloser) io.ReadWriteCloser { return pipes{r, w} }

type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error { return errors.Join(p.WriteCloser.Close(), p.ReadCloser.Close()) }

const (
	maxChatter  = 1 << 20
	chatterTail = 400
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
	for line := 0; ; {
		part, err := r.ReadSlice('\n')
		seen = append(seen, part...)
		if err == nil {
			// A banner need not end its last line.
			if i := bytes.LastIndex(seen[line:], []byte(`{"surfaceStdioGate"`)); i >= 0 {
				return checkGreeting(seen[line+i:])
			}
			line = len(seen)
		} else if errors.Is(err, bufio.ErrBufferFull) {
			err = nil
		}
		if err == nil && len(seen) > maxChatter {
			err = errors.New("1 MiB of other output came first")
		}
		if err == nil {
			continue
		}
		if tail := strings.TrimSpace(string(seen[max(0, len(seen)-chatterTail):])); tail != "" {
			return fmt.Errorf("no greeting from the server: %w, after %q", err, tail)
		}
		return fmt.Errorf("no greeting from the server: %w", err)
	}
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
