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

	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// Gate lets one request at a time start a run in a checkout.
//
// A coordinator is handed both of its locks. It drops the gate once it has
// claimed its run, so whoever holds the gate knows that every earlier launch
// has either claimed its run or never will. It keeps the other lock, which
// marks the checkout busy, until the run settles.
type Gate struct {
	Turn *filelock.Lock
	// Live is the checkout's lock, once Occupy has taken it.
	Live *filelock.Lock
	path string
}

// Gate waits for a checkout's gate.
func (c *Catalog) Gate(ctx context.Context, checkout string) (*Gate, error) {
	sum := sha256.Sum256([]byte(checkout))
	path := filepath.Join(c.root, "checkouts", hex.EncodeToString(sum[:12]))
	turn, err := filelock.Wait(ctx, path+".gate")
	if err != nil {
		return nil, err
	}
	now := time.Now()
	_ = os.Chtimes(path+".gate", now, now) // only keeps Sweep away
	return &Gate{Turn: turn, path: path}, nil
}

// Occupy marks the checkout busy with a run. If it already is, Occupy gives that run's id.
func (g *Gate) Occupy(id string) (busyWith string, err error) {
	if g.Live, err = filelock.Try(g.path); errors.Is(err, filelock.ErrHeld) {
		text, err := os.ReadFile(g.path)
		holder, _, _ := strings.Cut(string(text), "\n")
		return holder, err
	} else if err != nil {
		return "", err
	}
	_, err = g.Live.File().WriteAt([]byte(id+"\n"), 0)
	return "", err
}

// Close gives up this process's share of both locks.
func (g *Gate) Close() {
	g.Live.Drop()
	g.Turn.Drop()
}
