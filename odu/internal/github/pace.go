package github

import (
	"context"
	"encoding/binary"
	"io"
	"time"

	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// GitHub takes 80 writes a minute from a user. The window is a little longer,
// since GitHub counts a request when it arrives and we when it leaves.
const (
	postsInWindow = 80
	window        = 62 * time.Second
)

// share is how full the window may get for a status of each urgency. So a pending
// never takes the place of a result, and there is always room for a few failures.
var share = [urgencies]int{urgencyFailure: postsInWindow, urgencySuccess: 76, urgencyPending: 12}

// A ledger is the path of a file with the times of the latest posts. All of a user's runs share it.
type ledger string

// take books a post, unless limit posts are in the window already. Then it says how long to wait.
func (l ledger) take(ctx context.Context, now time.Time, limit int) (wait time.Duration, err error) {
	lock, err := filelock.Wait(ctx, string(l))
	if err != nil {
		return 0, err
	}
	defer lock.Release()
	stored, err := io.ReadAll(lock.File())
	if err != nil {
		return 0, err
	}
	var times [postsInWindow]int64 // newest first, in Unix nanoseconds
	// A new or damaged file leaves the times at zero, as if nothing had been posted.
	_, _ = binary.Decode(stored, binary.LittleEndian, &times)
	// A time in the future was written before the clock was set back.
	age := now.Sub(time.Unix(0, times[limit-1]))
	if age > -window && age < window {
		return window - age, nil
	}
	copy(times[1:], times[:])
	times[0] = now.UnixNano()
	return 0, binary.Write(io.NewOffsetWriter(lock.File(), 0), binary.LittleEndian, &times)
}
