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

// A streak counts the turns that one link has had in a row. That link's mutex guards it.
type streak struct{ last, length uint64 }

// extend takes the next turn, and reports whether it is a lone call's.
func (s *streak) extend(turns *atomic.Uint64) bool {
	turn := turns.Add(1)
	if turn != s.last+1 {
		s.length = 0
	}
	s.last = turn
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
