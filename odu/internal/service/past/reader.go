package past

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Reader answers from the stored runs. Any number of goroutines may use it.
type Reader struct {
	Catalog *history.Catalog
	// OfContent lists the newest finished runs of one content and justfile, in any checkout.
	OfContent func(contentSHA, folder string, limit int) []*api.Row
	Git       Git

	digests memo[Digest]   // by cursor, which names a run and how far it has come
	bases   memo[[]string] // by run id
	changes memo[[]Change] // by run id and base
}

// A Change is a file in which two contents differ.
type Change struct {
	Path    string
	Removed bool
}

// Git is what only a run's repository knows. Where that cannot be read, it gives nothing.
type Git interface {
	// Bases lists the run's base and the commits before it, the nearest first.
	Bases(ctx context.Context, env environ.Env, m *run.Manifest) []string
	// ChangedSince lists the files in which the run's content differs from a commit.
	ChangedSince(ctx context.Context, env environ.Env, m *run.Manifest, commit string) []Change
}

// digest is empty for a run that cannot be read, such as one that has just expired.
func (r *Reader) digest(row *api.Row) Digest {
	return r.digests.get(row.Cursor, func() Digest {
		stored, err := r.Catalog.Read(row.RunID)
		if err != nil {
			return nil
		}
		return DigestOf(stored.State)
	})
}

// digestAll reads several runs side by side.
func (r *Reader) digestAll(rows []*api.Row) []Digest {
	digests := make([]Digest, len(rows))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, row := range rows {
		readers.Go(func() error {
			digests[i] = r.digest(row)
			return nil
		})
	}
	_ = readers.Wait() // none fails
	return digests
}

// memoSize is enough for the most runs that one answer reads.
const memoSize = 256

// A memo remembers values that never change. When it is full, it starts afresh.
type memo[V any] struct {
	mu     sync.Mutex
	values map[string]func() V
}

func (m *memo[V]) get(key string, compute func() V) V {
	m.mu.Lock()
	value := m.values[key]
	if value == nil {
		if m.values == nil || len(m.values) >= memoSize {
			m.values = map[string]func() V{}
		}
		value = sync.OnceValue(compute)
		m.values[key] = value
	}
	m.mu.Unlock()
	return value()
}
