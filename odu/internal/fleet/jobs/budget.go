package jobs

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/internal/fleet/watchlock"
)

// MinShare is the fewest jobs that a lane is due. It lets a quick failure show beside a slow recipe.
const MinShare = 2

// A claim is one local lane's row in the job budget. All zero is an unused row.
type claim struct {
	Budget  int32 // the machine's budget as this lane was told it
	Running int32
	Waiting int32 // jobs that its own limit would let start
}

// grant says how many of its waiting jobs lane me may start now.
//
// Each lane with work is due an equal share. A lane may go past its share only
// with what no other lane is due and waiting for. Running jobs are never taken
// away, so a newcomer gets its share as the others' jobs end.
func grant(claims []claim, me int) int32 {
	var budget, running, busy int32
	for _, c := range claims {
		if c.Running+c.Waiting > 0 {
			budget = max(budget, c.Budget)
			running += c.Running
			busy++
		}
	}
	share := max(MinShare, budget/max(busy, 1))
	due := func(c claim) int32 { return min(c.Waiting, max(0, share-c.Running)) }
	free := budget - running
	spare := free
	for i, c := range claims {
		if i != me {
			spare -= due(c)
		}
	}
	return max(0, min(claims[me].Waiting, free, max(due(claims[me]), spare)))
}

// A budget is one lane's handle on the table of claims that local lanes share.
// Row i belongs to the holder of lock i. One goroutine at a time may use it.
type budget struct {
	dir     string
	size    int32
	table   *os.File
	row     int
	lock    *watchlock.Lock
	watcher *watchlock.Watcher
}

func joinBudget(dir string, size int) (b *budget, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	b = &budget{dir: dir, size: int32(size), row: -1, watcher: watchlock.NewWatcher()}
	b.table, err = os.OpenFile(filepath.Join(dir, "table"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for b.lock == nil && err == nil {
		b.row++
		b.lock, err = watchlock.Try(b.lockPath(b.row))
	}
	if err == nil {
		_, err = b.update(0, 0) // over whatever a dead lane left in the row
	}
	if err != nil {
		b.lock.Release()
		return nil, errors.Join(err, b.table.Close())
	}
	return b, nil
}

func (b *budget) lockPath(row int) string { return filepath.Join(b.dir, strconv.Itoa(row)) }

// update records what this lane runs and wants, and returns how many more jobs
// it now runs. If that is fewer than it wants, its watcher says when to ask again.
func (b *budget) update(running, waiting int) (started int, err error) {
	fd := int(b.table.Fd())
	err = unix.Flock(fd, unix.LOCK_EX)
	for errors.Is(err, unix.EINTR) {
		err = unix.Flock(fd, unix.LOCK_EX)
	}
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, unix.Flock(fd, unix.LOCK_UN)) }()
	claims, err := b.read()
	if err != nil {
		return 0, err
	}
	before := slices.Clone(claims)
	mine := &claims[b.row]
	*mine = claim{Budget: b.size, Running: int32(running), Waiting: int32(waiting)}
	for row, c := range claims {
		if row != b.row && c.Running+c.Waiting > 0 && !b.watcher.Watch(b.lockPath(row)) {
			claims[row] = claim{} // its lane died
		}
	}
	n := grant(claims, b.row)
	mine.Running += n
	mine.Waiting -= n
	if slices.Equal(claims, before) {
		return int(n), nil
	}
	if err := binary.Write(io.NewOffsetWriter(b.table, 0), binary.LittleEndian, claims); err != nil {
		return 0, err
	}
	for row, c := range claims {
		if row != b.row && c.Waiting > 0 {
			b.lock.Notify()
			break
		}
	}
	return int(n), nil
}

func (b *budget) read() ([]claim, error) {
	raw, err := io.ReadAll(io.NewSectionReader(b.table, 0, math.MaxInt64))
	if err != nil {
		return nil, err
	}
	stored := len(raw) / binary.Size(claim{})
	claims := make([]claim, max(stored, b.row+1))
	_, err = binary.Decode(raw, binary.LittleEndian, claims[:stored])
	return claims, err
}

// leave needs no write: the others clear a row whose lock is free.
func (b *budget) leave() {
	b.lock.Release()
	b.watcher.Close()
	_ = b.table.Close() // the table means nothing after a crash, so it is never synced
}
