package launcher

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/surfacedaemon/supervisor"
)

// claimPatience is how long a coordinator may take to claim its run.
const claimPatience = time.Minute

// process gives the link to a coordinator that has not been told its run. It
// exits, having done nothing, if the link closes first.
type process func() (*net.UnixConn, error)

// Expect starts the process that Spawn will need for a run, so that it loads
// while the checkout is read. Call forget once the run is spawned or given up.
func (l *Launcher) Expect(id string) (forget func()) {
	started := process(sync.OnceValues(func() (*net.UnixConn, error) { return l.start(id) }))
	l.expected.Store(id, started)
	go started() //nolint:errcheck // Spawn reports it
	return func() {
		l.expected.Delete(id)
		if link, err := started(); err == nil {
			link.Close()
		}
	}
}

func (l *Launcher) start(id string) (*net.UnixConn, error) {
	ours, theirs, err := filelock.Channel()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	err = supervisor.Spawn(context.Background(), supervisor.Spec{
		Path: l.Self, Args: []string{coordinator.Command, id},
		Env: l.Env, Log: l.log(), Files: []*os.File{theirs}, Unit: "odu-run",
	})
	if err != nil {
		ours.Close()
		return nil, err
	}
	return ours, nil
}

func (l *Launcher) log() string { return filepath.Join(l.Folders.Service(), "coordinators.log") }

// Spawn hands a run to its coordinator, and waits until that has claimed it.
func (l *Launcher) Spawn(_ context.Context, env environ.Env, m *run.Manifest, lock *history.PipelineLock) error {
	start := process(func() (*net.UnixConn, error) { return l.start(m.ID) })
	if early, ok := l.expected.Load(m.ID); ok {
		start = early.(process)
	}
	link, err := start()
	if err != nil {
		return err
	}
	defer link.Close()
	handoff := coordinator.Handoff{
		Manifest: m, Env: env, Folders: l.Folders, Self: l.Self, Install: l.Install, URL: api.RunURL(l.Origin, m.ID),
	}
	sendErr := errors.Join(link.SetDeadline(time.Now().Add(claimPatience)), handoff.Send(link, lock))
	reply, err := io.ReadAll(link)
	switch {
	case string(reply) == coordinator.Claimed:
		return nil
	case len(reply) > 0:
		return errors.New(string(reply))
	case errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(sendErr, os.ErrDeadlineExceeded):
		return fmt.Errorf("it did not answer in %v; see %s", claimPatience, l.log())
	case sendErr != nil:
		return fmt.Errorf("it could not be told its run (%w); see %s", sendErr, l.log())
	default:
		return fmt.Errorf("it exited without a word; see %s", l.log())
	}
}
