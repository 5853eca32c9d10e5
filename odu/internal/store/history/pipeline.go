package history

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// PipelineLock lets one request at a time start a run of a pipeline, which is a checkout and a justfile.
//
// A coordinator is handed both of its locks. It drops Turn once it has claimed
// its run, so whoever holds Turn knows that every earlier launch has either
// claimed its run or never will. It keeps Live, which marks the pipeline busy,
// until the run settles.
type PipelineLock struct {
	Turn *filelock.Lock
	// Live is nil until Occupy has taken it.
	Live *filelock.Lock
	path string
}

// LockPipeline waits for the turn to start a run of m's pipeline.
func (c *Catalog) LockPipeline(ctx context.Context, m *run.Manifest) (*PipelineLock, error) {
	return c.lock(ctx, filepath.Join(m.RepoRoot, m.Folder))
}

// LockCheck is LockPipeline for a check. Only checks of the same scope share its
// locks, so a check neither waits for any other run nor keeps one out.
func (c *Catalog) LockCheck(ctx context.Context, m *run.Manifest) (*PipelineLock, error) {
	return c.lock(ctx, m.RepoRoot+"\x00"+m.CheckScope())
}

func (c *Catalog) lock(ctx context.Context, name string) (*PipelineLock, error) {
	sum := sha256.Sum256([]byte(name))
	path := filepath.Join(c.root, "checkouts", hex.EncodeToString(sum[:12]))
	turn, err := filelock.Wait(ctx, path+".gate")
	if err != nil {
		return nil, err
	}
	now := time.Now()
	_ = os.Chtimes(path+".gate", now, now) // only keeps Sweep away
	return &PipelineLock{Turn: turn, path: path}, nil
}

// Occupy marks the pipeline busy with m, or gives the id of the run that it is busy with.
// A run of a ref neither marks it nor is kept out.
func (l *PipelineLock) Occupy(m *run.Manifest) (busyWith string, err error) {
	if m.Ref != "" {
		return "", nil
	}
	l.Live, err = filelock.Try(l.path)
	if errors.Is(err, filelock.ErrHeld) {
		text, err := os.ReadFile(l.path)
		holder, _, _ := strings.Cut(string(text), "\n")
		return holder, err
	} else if err != nil {
		return "", err
	}
	_, err = l.Live.File().WriteAt([]byte(m.ID+"\n"), 0)
	return "", err
}

// AwaitFree returns once no run keeps the pipeline busy.
func (l *PipelineLock) AwaitFree(ctx context.Context) error {
	lock, err := filelock.Wait(ctx, l.path)
	lock.Release()
	return err
}

// Close gives up this process's share of both locks.
func (l *PipelineLock) Close() {
	l.Live.Drop()
	l.Turn.Drop()
}
