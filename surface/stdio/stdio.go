// Package stdio serves a surface on standard input and output, and links a client to a child process that does.
//
//	err := stdio.Serve(ctx, srv, Public)
//
// and, in the Dialer of its parent,
//
//	return stdio.AwaitGreeting(ctx, stdio.Pipes(childStdout, childStdin))
package stdio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/surface"
)

// Greeting is the line with which a server on stdio says that frames follow.
// It never changes, so that any client can tell any server from a login banner.
const Greeting = `{"surfaceStdioGate":{"v":1,"verdict":"ready"}}` + "\n"

// Serve writes [Greeting], then serves standard input and output as one
// private link. It calls [TakeStdout], and nothing else may read standard input.
func Serve(ctx context.Context, srv *surface.Server, e *surface.Exposure) error {
	if err := srv.Check(e); err != nil {
		return err
	}
	out, err := TakeStdout()
	if err != nil {
		return err
	}
	defer out.Close()
	_, err = io.WriteString(out, Greeting)
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	if err != nil {
		return err
	}
	return srv.ServeConn(ctx, Pipes(os.Stdin, out), e, surface.Caller{Link: "stdio", Private: true})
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
