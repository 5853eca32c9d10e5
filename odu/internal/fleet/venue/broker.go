package venue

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
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/odu/internal/worker"
)

// ErrBusy is in the error of a request with NoWait when every slot is taken.
var ErrBusy = errors.New("every slot is taken")

// A Broker finds slots for one run's lanes. Acquire may be called concurrently.
type Broker struct {
	State    string // the state folder
	Self     string // this executable
	Install  string // the folder in which odu-runner-PLATFORM is looked for
	Env      environ.Env
	Label    string // names the run to those who wait for its slots: sha7#seq
	Checkout string // the root of the checkout, whose hold is used if it has one
	// Nested is a run started by another's recipe. It takes no local slot or job
	// token, since its parent holds those and waits for it.
	Nested  bool
	RunLock *filelock.Lock // shared with local workers

	logins sync.Map // by host name: a channel with an item for each ssh login under way
}

// A Request asks for one slot.
type Request struct {
	Platform string
	Pool     Pool
	NoWait   bool
	// Avoid names hosts that are to be tried last, such as one that just failed.
	Avoid []string
	// Narrate, if set, gets lines about queueing and provisioning, until Acquire returns.
	Narrate io.Writer
	// Queued, if set, is told each new place in the queue: 1 is next, and 0 means
	// that the wait is over and a host is being prepared.
	Queued func(position int)
}

// A Slot is room for one lane on a host, with a worker running there.
type Slot struct {
	Host Host
	Link *worker.Link

	permit   *post       // nil when nested or borrowed
	cut      func(error) // ends a remote link at once
	giveBack func()      // ends the loan of a hold's slot
	budget   string      // the folder of the job budget that the lane shares, or ""

	mu   sync.Mutex
	gate *Gate
}

// Acquire waits its turn for a slot of the pool and starts a worker there. It
// passes over hosts that cannot be reached, and fails when that is all of them.
func (b *Broker) Acquire(ctx context.Context, req Request) (slot *Slot, err error) {
	if i := req.Pool.index(localhost); b.Nested && i >= 0 && req.Pool[i].Local() {
		slot = &Slot{Host: req.Pool[i]}
	} else if slot, err = b.search(req).run(ctx); err != nil {
		return nil, err
	}
	if !slot.Host.Local() {
		return slot, nil
	}
	if !b.Nested {
		slot.budget = b.dir("jobs")
	}
	if slot.Link, err = worker.Start(b.Self, environ.Current(), b.RunLock); err != nil {
		slot.Release()
		return nil, err
	}
	return slot, nil
}

// Jobs returns the lane's gate; call it once. limit is the run's own number of
// jobs, or 0, and cpus is the host's. A "jobs" in the hosts file caps the limit.
// Where there is none, a limit above this machine's job budget raises that too.
// granted answers each [Gate.Ask], in a goroutine of its own.
func (s *Slot) Jobs(limit, cpus int, granted func(error)) *Gate {
	limit = cmp.Or(limit, s.Host.Jobs, defaultJobs(cpus))
	limit = min(limit, cmp.Or(s.Host.Jobs, maxJobs))
	var shared *budget
	var err error
	if s.budget != "" {
		shared, err = joinBudget(s.budget, max(s.Host.budget(), limit))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gate = newGate(limit, shared, granted); err != nil {
		s.gate.close(fmt.Errorf("share this machine's job budget: %w", err))
	}
	return s.gate
}

// Release closes the link, waits for the recipes to die and then frees the
// slot. It may be called again.
func (s *Slot) Release() {
	if s.Link != nil {
		if lost := s.Link.Err(); lost != nil && s.cut != nil {
			s.cut(lost) // no worker will answer, and its lease outlasts its recipes anyway
		}
		_ = s.Link.Close() // the lane has learnt of any loss from its own calls
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gate != nil {
		s.gate.close(errReleased)
	}
	s.permit.leave()
	if s.giveBack != nil {
		s.giveBack()
	}
}

func (b *Broker) dir(parts ...string) string {
	return filepath.Join(append([]string{b.State, "venue"}, parts...)...)
}

// permitPath is the post that stands, among this user's runs, for one of the
// host's slots. For a remote host the lease comes on top.
func (b *Broker) permitPath(host Host, slot int) string {
	return b.dir("slots", shortHash(host.Name)+"."+strconv.Itoa(slot))
}

// shortHash keeps names safe and socket paths short.
func shortHash(parts ...string) string {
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

// describe names each holder once, however many slots it has.
func describe(holders []api.SlotHolder) string {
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
