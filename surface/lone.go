package surface

import (
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/odu-ci/odu/surface/internal/handoff"
)

// A lone call is one of a run that a socket makes one at a time, while its
// process has no others. Most of its time would go on waking threads, so at each
// end it is written by the goroutine that made its frame, and passed on from the
// read loop through a slot.
var (
	loneRequests handoff.Slot[*request]
	loneAnswers  handoff.Slot[struct{}]

	requestTurns, answerTurns atomic.Uint64
)

const (
	loneAfter = 16
	// quickCall is the most that the calls of a run may take on the server.
	// Longer ones need another thread to be reading meanwhile.
	quickCall = 100 * time.Microsecond
)

// loneGap is the most from one call of a run to the next. A slower run gains
// nothing, and may be that of a caller who computes between its calls or of a
// busy process, which is slow to poll a slot.
var loneGap = time.Millisecond

// A streak counts the turns that one link has had in a row. That link's mutex guards it.
type streak struct {
	last, length uint64
	at           time.Time
}

// extend takes the next turn, and reports whether it is a lone call's. Every
// request takes one, so that it ends the run of any other link.
func (s *streak) extend(turns *atomic.Uint64, alone bool) bool {
	turn := turns.Add(1)
	if !alone {
		return false
	}
	now := time.Now()
	if turn != s.last+1 || now.Sub(s.at) > loneGap {
		s.length = 0
	}
	s.last, s.at = turn, now
	s.length++
	return s.length > loneAfter
}

// onSocket reports whether a small write to link returns at once if the peer has read all before it.
func onSocket(link io.Writer) bool {
	switch link := link.(type) {
	case *net.TCPConn, *net.UnixConn:
		return true
	case interface{ OnSocket() bool }:
		return link.OnSocket()
	}
	return false
}
