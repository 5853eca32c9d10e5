package worker

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// heldVariable lists the lock files held for a recipe and for the recipes that started its run.
const heldVariable = "ODU_LOCKS"

// lockFile names the file for a lock. A run started by a recipe that holds the
// lock would wait for ever, so its recipes take turns on a lock inside that one.
func (l *lane) lockFile(name string) string {
	outer := strings.Fields(l.spec.Env.Get(heldVariable))
	for {
		sum := sha256.Sum256([]byte(name))
		name = fmt.Sprintf("%x", sum[:12])
		if !slices.Contains(outer, name) {
			return name
		}
	}
}

// heldLocks is the entry of heldVariable for a node with these locks.
func (l *lane) heldLocks(names []string) string {
	held := strings.Fields(l.spec.Env.Get(heldVariable))
	for _, name := range names {
		held = append(held, l.lockFile(name))
	}
	return heldVariable + "=" + strings.Join(held, " ")
}

// lockUse is one odu:lock within the lane.
type lockUse struct {
	// turn is full while a request has the lock or waits for it. So the next one,
	// which may overtake the release, does not take its own lane for another holder.
	turn chan struct{}
	// nodes is held for reading by each node that runs under the lock.
	nodes sync.RWMutex
}

func (s *server) useOf(name string) *lockUse {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inUse[name] == nil {
		s.inUse[name] = &lockUse{turn: make(chan struct{}, 1)}
	}
	return s.inUse[name]
}

// useLocks keeps locks from being given up under a running node.
func (s *server) useLocks(names []string) (done func()) {
	for _, name := range names {
		s.useOf(name).nodes.RLock()
	}
	return func() {
		for _, name := range names {
			s.useOf(name).nodes.RUnlock()
		}
	}
}

func (s *server) holdLocks(ctx context.Context, in lockNames, send func(lockNews) error) error {
	l := s.lane.Load()
	if l == nil {
		return plainly(errNotSetUp)
	}
	if err := os.MkdirAll(l.spec.LocksDir, 0o700); err != nil {
		return plainly(err)
	}
	// One order everywhere keeps two nodes from waiting for each other.
	slices.Sort(in.Names)
	for _, name := range slices.Compact(in.Names) {
		use := s.useOf(name)
		select {
		case use.turn <- struct{}{}:
		case <-ctx.Done():
			return nil
		}
		defer func() { <-use.turn }()
		lock, err := takeLock(ctx, filepath.Join(l.spec.LocksDir, l.lockFile(name)), send)
		if err != nil {
			return plainly(err)
		}
		defer func() {
			use.nodes.Lock()
			defer use.nodes.Unlock()
			// At the lane's end the lock goes with the worker, after the recipes.
			if s.ctx.Err() != nil {
				s.hold(lock.File())
			} else {
				lock.Release()
			}
		}()
	}
	if err := send(lockNews{}); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// takeLock says so first if it has to wait.
func takeLock(ctx context.Context, path string, send func(lockNews) error) (*filelock.Lock, error) {
	lock, err := filelock.Try(path)
	if !errors.Is(err, filelock.ErrHeld) {
		return lock, err
	}
	if err := send(lockNews{Busy: true}); err != nil {
		return nil, err
	}
	return filelock.Wait(ctx, path)
}

// Lock waits until the lane holds these odu:lock locks of its machine. It calls busy when another lane has one.
func (l *Lane) Lock(ctx context.Context, names []string, busy func()) (release func(), err error) {
	if len(names) == 0 {
		return func() {}, nil
	}
	holding, release := context.WithCancel(l.link.ctx)
	taken := make(chan error, 2)
	go func() {
		for news, err := range holdLocks.Watch(holding, l.link.client, lockNames{names}) {
			if news.Busy {
				busy()
			} else {
				taken <- err
			}
		}
	}()
	select {
	case err = <-taken:
	case <-ctx.Done():
		release()
		return nil, context.Cause(ctx)
	}
	if err != nil {
		release()
		return nil, l.link.explain(err)
	}
	return release, nil
}
