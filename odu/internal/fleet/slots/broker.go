// Package slots finds room for a lane on a host: it queues for a slot of a pool, and starts the worker there.
package slots

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/fleet/lease"
	"github.com/odu-ci/odu/odu/internal/fleet/watchlock"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/odu/internal/worker"
)

// ErrBusy is in the error of a request with NoWait when every slot is taken.
var ErrBusy = errors.New("every slot is taken")

// Setting is what it takes to reach hosts for one user's request.
type Setting struct {
	State   string // the state folder
	Self    string // this executable
	Install string // the folder in which odu-runner-PLATFORM is looked for
	Env     environ.Env
}

// Dir is a path among the locks that this user's runs share.
func (s Setting) Dir(parts ...string) string {
	return filepath.Join(append([]string{s.State, "venue"}, parts...)...)
}

// A Broker finds slots for one run's lanes. It is safe for concurrent use.
type Broker struct {
	Setting
	Label  string // names the run to those who wait for its slots: sha7#seq
	Lender Lender // the checkout's holds, or nil
	// Nested is a run started by another's recipe. It takes no local slot or
	// job, since its parent holds those and waits for it.
	Nested  bool
	RunLock *filelock.Lock // shared with local workers

	logins sync.Map // by host name: a channel with an item for each ssh login under way

	adopting sync.Once
	limits   []string // the command that gives a child the caller's limits
}

// A Request asks for one slot.
type Request struct {
	Platform string
	Pool     hosts.Pool
	NoWait   bool
	// Avoid names hosts that are to be tried last, such as one that just failed.
	Avoid []string
	// Narrate, if set, gets lines about queueing and provisioning, until Acquire returns.
	Narrate io.Writer
	// Queued, if set, is told each new place in the queue: 1 is next, and 0 means
	// that the wait is over and a host is being prepared.
	Queued func(position int)
	// Behind, if set, is told who is in the way, whenever the request finds that it cannot have a slot yet.
	Behind func([]api.SlotHolder)
}

// Acquire waits its turn for a slot of the pool and starts a worker there. It
// passes over hosts that cannot be reached, and fails when that is all of them.
func (b *Broker) Acquire(ctx context.Context, req Request) (*Slot, error) {
	slot, err := b.find(ctx, req)
	if err != nil || !slot.Host.Local() {
		return slot, err
	}
	slot.Link, err = worker.Start(b.Self, environ.Current(), b.RunLock)
	if err != nil {
		slot.Release()
		return nil, err
	}
	if !b.Nested {
		slot.budgetDir = b.Dir("jobs")
	}
	return slot, nil
}

func (b *Broker) find(ctx context.Context, req Request) (*Slot, error) {
	if i := slices.IndexFunc(req.Pool, hosts.Host.Local); b.Nested && i >= 0 {
		return &Slot{Host: req.Pool[i]}, nil
	}
	return b.newSearch(req).run(ctx)
}

// Reserve is Acquire for a slot that is only to be kept. It has a worker only where that holds an ssh host's lease.
func (b *Broker) Reserve(ctx context.Context, req Request) (*Slot, error) {
	s := b.newSearch(req)
	s.reserving = true
	return s.run(ctx)
}

// Holders says who has a host's slots. Of this machine and of a scheduler, it knows only this user's runs.
func (b *Broker) Holders(ctx context.Context, platform string, host hosts.Host) ([]api.SlotHolder, error) {
	if host.Local() || host.Exec != nil {
		return b.permitHolders(host), nil
	}
	link, err := b.Visit(ctx, platform, host)
	if err != nil {
		return nil, err
	}
	defer link.Close()
	return lease.Holders(ctx, link.Client(), b.leases(host))
}

func (b *Broker) permitHolders(host hosts.Host) []api.SlotHolder {
	w := watchlock.NewWatcher()
	defer w.Close()
	var holders []api.SlotHolder
	for slot := range host.Slots {
		path := b.permitPath(host, slot)
		if w.Watch(path) {
			holders = append(holders, lease.ReadHolder(path))
		}
	}
	return holders
}

// permitPath is the lock that stands, among this user's runs, for one of the
// host's slots. For a remote host the lease comes on top.
func (b *Broker) permitPath(host hosts.Host, slot int) string {
	return b.Dir("slots", ShortHash(host.Name)+"."+strconv.Itoa(slot))
}

// ShortHash keeps names safe and socket paths short.
func ShortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:6])
}

func (b *Broker) holder() api.SlotHolder {
	machine, _ := os.Hostname() // only for others to read
	name := b.Env.Get("USER")
	if name == "" {
		if me, err := user.Current(); err == nil {
			name = me.Username
		}
	}
	return api.SlotHolder{Holder: cmp.Or(name, strconv.Itoa(os.Getuid())) + "@" + machine, Run: b.Label}
}

// Describe names each holder once, however many slots it has.
func Describe(holders []api.SlotHolder) string {
	const most = 3
	var names []string
	for _, h := range holders {
		if name := fmt.Sprintf("%s (%s)", h.Holder, cmp.Or(h.Run, "a hold")); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("%d more", len(names)-most))
	}
	return cmp.Or(strings.Join(names, ", "), "earlier runs")
}
