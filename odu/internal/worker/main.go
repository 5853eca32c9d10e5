package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/odu-ci/odu/odu/internal/fleet/lease"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/odu/internal/worker/process"
	"github.com/odu-ci/odu/odu/internal/worker/watcher"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/stdio"
)

// Command is the hidden command of odu that runs [Main].
const Command = "__worker"

const (
	localFlag  = "--local"  // for Start
	remoteFlag = "--remote" // on a host: greet first, and use the host's own environment and folders
	guardFlag  = "--guard"  // the guardian's work, after a worker was killed
)

// RemoteArgs start a worker on a host. They name the protocol's version, which a worker
// from the host's own PATH may not have.
var RemoteArgs = []string{remoteFlag, "2"}

// Main is the worker process. It serves standard input and output until they
// close, then ends its recipes. args are the last of os.Args.
func Main(args []string) int {
	var err error
	switch {
	case slices.Equal(args, RemoteArgs):
		err = serve(args, nil)
	case slices.Equal(args, []string{localFlag}):
		err = serve(args, filelock.Inherit(3))
	case len(args) == 2 && args[0] == enterFlag:
		err = enter(args[1])
	case len(args) == 3 && args[0] == guardFlag:
		err = cleanUpAfterWorker(args[1], args[2])
	case len(args) > 2 && args[0] == watcher.HelperFlag:
		return watcher.Helper(args[1:])
	case len(args) > 0 && args[0] == remoteFlag:
		err = errors.New("it is of another version of Odu than the run")
	default:
		fmt.Fprintln(os.Stderr, "This is Odu's worker. Odu starts it by itself; use `odu run`.")
		return 2
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "odu worker:", err)
		return 1
	}
	// This tells Start's caller sooner than the exit would. A guardian holds its locks until it exits.
	if args[0] == localFlag {
		os.Stderr.Close()
	}
	return 0
}

func cleanUpAfterWorker(workspaceHome, marker string) error {
	err := process.EndOrphans(marker)
	if workspaceHome != "" {
		err = errors.Join(err, workspace.Scrub(workspaceHome))
	}
	return err
}

// serve is a worker's life. Only a local one has the run's lock.
func serve(args []string, runLock *filelock.Lock) error {
	// Signals that are handled here, unlike ignored ones, reach recipes as usual.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signalled, stop := signal.NotifyContext(context.Background(),
		syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	ctx, end := context.WithCancelCause(signalled)
	defer end(nil)

	s, err := newServer(ctx, args, runLock == nil)
	if err != nil {
		return err
	}
	srv := surface.NewServer(workerSurface)
	grants := s.bind(srv)
	conn := stdio.Pipes(os.Stdin, os.Stdout)
	if s.remote {
		s.watchForScheduler()
		if _, err := io.WriteString(conn, stdio.Greeting); err != nil {
			return err
		}
		grants = append(grants, lease.Mount(srv, s.hold)...)
		d := newDuplex(conn, maxSilence)
		conn, s.back = d.forth, d.back
		// A write to a frozen link never returns, and then neither does ServeConn.
		go func() {
			<-d.ended
			end(d.err)
		}()
	}
	go func() { end(srv.ServeConn(ctx, conn, surface.Expose(grants...), onlyPeer)) }()
	<-ctx.Done()

	err = s.close(runLock)
	// Of any other end of the link, the coordinator knows more than we do.
	if cause := context.Cause(ctx); errors.Is(cause, errSilence) || signalled.Err() != nil {
		return errors.Join(cause, err)
	}
	return err
}
