package agent

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/surfacemcp"
)

// A memory is what one MCP client has been told by check. It is safe for concurrent use.
type memory struct {
	mu sync.Mutex
	// open has the runs whose end has not been told, by the input that they answer.
	open map[string]string
	// heard has the log keys of the attempts whose failure has been named.
	heard map[string]bool
	// told has the failures that were given in full, which may come again in a later run.
	told map[string]bool
}

func newMemory() *memory {
	return &memory{open: map[string]string{}, heard: map[string]bool{}, told: map[string]bool{}}
}

func keyOf(in checkInput) string { return fmt.Sprintf("%#v", in) }

func (m *memory) unfinished(in checkInput) (runID string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.open[keyOf(in)]
}

func (m *memory) isNews(logKey string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !m.heard[logKey]
}

// tell writes an answer, and notes that the client has had it.
func (m *memory) tell(in checkInput, view *client.View, drift client.Drift) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := report{View: view, drift: drift, told: m.told}
	answer := r.String()
	for _, n := range view.Nodes {
		if n.Failure != nil {
			m.heard[n.LogKey] = true
		}
	}
	if view.Done {
		delete(m.open, keyOf(in))
	} else {
		m.open[keyOf(in)] = view.Run.RunID
	}
	// After a pass, an old failure that comes back is news again.
	if r.green() {
		clear(m.heard)
		clear(m.told)
	}
	return answer
}

// maxSessions is how many HTTP sessions are remembered. One that is forgotten is only told things twice.
const maxSessions = 64

// memories has one memory for each client of a server.
type memories struct {
	// only is the memory of a server that has one client.
	only *memory

	mu       sync.Mutex
	sessions []session // the most recently used last
}

type session struct {
	id     string
	memory *memory
}

func (ms *memories) of(ctx context.Context) *memory {
	if ms.only != nil {
		return ms.only
	}
	id := surfacemcp.SessionID(ctx)
	if id == "" {
		return newMemory() // nothing tells this client from the next
	}
	ms.mu.Lock()
	defer ms.mu.Unlock()
	found := session{id, newMemory()}
	if i := slices.IndexFunc(ms.sessions, func(s session) bool { return s.id == id }); i >= 0 {
		found = ms.sessions[i]
		ms.sessions = slices.Delete(ms.sessions, i, i+1)
	}
	ms.sessions = append(ms.sessions[max(0, len(ms.sessions)+1-maxSessions):], found)
	return found.memory
}
