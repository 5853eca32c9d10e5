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
	"github.com/odu-ci/odu/odu/internal/environ"
	"github.com/odu-ci/odu/odu/internal/execution/coordinator"
	"github.com/odu-ci/odu/odu/internal/filelock"
	"github.com/odu-ci/odu/odu/internal/history"
	"github.com/odu-ci/odu/odu/internal/run"
	"github.com/odu-ci/odu/surfacedaemon/supervisor"
)

const (
	// claimPatience is how long a coordinator may take to claim its run.
	claimPatience = time.Minute
	// spareLife is how long a coordinator is kept for a run that has not been asked for.
	spareLife = 15 * time.Minute
)

// A spare is a coordinator that has not been told its run. It exits, having
// done nothing, if its link closes first.
type spare struct {
	link   func() (*net.UnixConn, error)
	expiry *time.Timer
}

// Expect has a coordinator and its worker load ahead of the next Spawn.
func (l *Launcher) Expect() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.spare != nil {
		l.spare.expiry.Reset(spareLife)
		return
	}
	l.spare = &spare{sync.OnceValues(l.start), time.AfterFunc(spareLife, func() {
		if link := l.takeSpare(); link != nil {
			link.Close()
		}
	})}
	go l.spare.link() //nolint:errcheck // Spawn tries again, and reports it
}

// takeSpare gives nil if there is none.
func (l *Launcher) takeSpare() *net.UnixConn {
	l.mu.Lock()
	s := l.spare
	l.spare = nil
	l.mu.Unlock()
	if s == nil {
		return nil
	}
	s.expiry.Stop()
	link, _ := s.link()
	return link
}

func (l *Launcher) start() (*net.UnixConn, error) {
	ours, theirs, err := filelock.Channel()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	err = supervisor.Spawn(context.Background(), supervisor.Spec{Path: l.Self, Args: []string{coordinator.Command},
		Env: l.Env, Log: l.log(), Files: []*os.File{theirs}, Unit: "odu-run"})
	if err != nil {
		ours.Close()
		return nil, err
	}
	return ours, nil
}

func (l *Launcher) log() string { return filepath.Join(l.Folders.Service(), "coordinators.log") }

// Spawn hands a run to its coordinator, and waits until that has claimed it.
func (l *Launcher) Spawn(_ context.Context, env environ.Env, m *run.Manifest, gate *history.Gate) error {
	handoff := coordinator.Handoff{Manifest: m, Env: env, Folders: l.Folders, Self: l.Self, Install: l.Install, URL: api.RunURL(l.Origin, m.ID)}
	if link := l.takeSpare(); link != nil {
		if err := l.hand(link, handoff, gate); !errors.Is(err, coordinator.ErrGone) {
			return err
		}
	}
	link, err := l.start()
	if err != nil {
		return err
	}
	return l.hand(link, handoff, gate)
}

func (l *Launcher) hand(link *net.UnixConn, handoff coordinator.Handoff, gate *history.Gate) error {
	defer link.Close()
	sendErr := errors.Join(link.SetDeadline(time.Now().Add(claimPatience)), handoff.Send(link, gate))
	switch reply, err := io.ReadAll(link); {
	case string(reply) == coordinator.Claimed:
		return nil
	case len(reply) > 0:
		return errors.New(string(reply))
	case errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(sendErr, os.ErrDeadlineExceeded):
		return fmt.Errorf("it did not answer in %v; see %s", claimPatience, l.log())
	case errors.Is(sendErr, coordinator.ErrGone):
		return fmt.Errorf("%w; see %s", sendErr, l.log())
	default:
		return fmt.Errorf("it exited without a word; see %s", l.log())
	}
}
