package venue

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacedaemon"
)

// HoldCommand is the hidden command that runs [HoldMain].
const HoldCommand = "__hold"

// A hold is a small daemon for one checkout and platform. It keeps a slot as a
// run would, and lends it to one lane at a time for as long as that lane's
// subscription to "borrow" is open.
var (
	holdSurface = surface.New("hold", "1.0")
	holdKeep    = surface.NewStream[struct{}, api.Hold](holdSurface, "keep", "Follow the hold, and take back a release that is pending.")
	holdBorrow  = surface.NewStream[loanRequest, loan](holdSurface, "borrow", "Use the held slot.")
)

type loanRequest struct {
	Hosts []string `json:"hosts"` // those that the lane may run on
}

type loan struct {
	Host string `json:"host"` // "" means not yet
}

// holdSpec is the hold process's one argument.
type holdSpec struct {
	Home, State, Install, Platform string
	Pool                           Pool
	NoWait                         bool
}

func (b *Broker) holdDir(platform string) string {
	return b.dir("holds", shortHash(b.Checkout)+"."+platform)
}

func (b *Broker) hasHold(platform string) bool {
	_, held, _ := surfacedaemon.Home{Dir: b.holdDir(platform)}.Holder() // in doubt, queue like anyone
	return held
}

// borrow is the try that uses the checkout's hold.
func (s *search) borrow(ctx context.Context, busy func([]api.SlotHolder)) (*Slot, error) {
	home, err := surfacedaemon.OpenHome(s.holdDir(s.Platform))
	if err != nil {
		return nil, err
	}
	client := surface.NewClient(surface.DialUnix(home.Socket))
	giveBack := func() { _ = client.Close() }
	// The loan outlives ctx, which only bounds the wait for it.
	stopWaiting := context.AfterFunc(ctx, giveBack)
	granted, ended := make(chan string, 1), make(chan struct{})
	go func() {
		defer close(ended)
		for l, err := range holdBorrow.Watch(context.WithoutCancel(ctx), client, loanRequest{s.Pool.Names()}) {
			if err == nil && l.Host != "" {
				granted <- l.Host
			} else if err == nil {
				busy(nil)
			}
		}
	}()
	var name string
	select {
	case name = <-granted:
	case <-ended:
	}
	if !stopWaiting() || name == "" {
		giveBack()
		return nil, errors.New("this checkout's hold has ended")
	}
	host := s.Pool[s.Pool.index(name)]
	s.loan.Host = host // the search reads it only after this try's last outcome
	s.narrate("%s: using the slot that this checkout holds", name)
	slot, err := s.occupy(ctx, &Slot{Host: host, giveBack: giveBack}, host.Exec != nil, busy)
	if err == nil && slot.cut != nil && host.Exec == nil {
		go func() {
			<-ended
			slot.cut(errors.New("the hold on this slot was lost")) // another user may have the lease by now
		}()
	}
	return slot, err
}

// holder is the state of a hold process.
type holder struct {
	end context.CancelFunc

	mu        sync.Mutex
	state     api.Hold
	lent      bool
	releasing bool
	changed   chan struct{} // closed and replaced at each change
}

// HoldMain is the hold process. It ends when it is released, when it cannot get
// a slot, or when the state folder is deleted.
func HoldMain(args []string) int {
	if err := runHold(args); err != nil && !errors.Is(err, surfacedaemon.ErrRunning) {
		fmt.Fprintln(os.Stderr, "odu: hold:", err)
		return 1
	}
	return 0
}

func runHold(args []string) error {
	var spec holdSpec
	if len(args) != 1 || json.Unmarshal([]byte(args[0]), &spec) != nil {
		return errors.New("this command is Odu's own: use `odu lease`")
	}
	home, err := surfacedaemon.OpenHome(spec.Home)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, end := context.WithCancel(context.Background())
	defer end()
	h := &holder{end: end, changed: make(chan struct{}), state: api.Hold{Platform: spec.Platform, HolderPID: os.Getpid()}}
	config := surfacedaemon.Config{
		Home: home, Identity: holdIdentity(), Drain: h.release,
		Lifetime: surfacedaemon.Lifetime{Idle: 10 * time.Second}, // for a caller to read why it failed
	}
	return surfacedaemon.Run(ctx, config, func(ctx context.Context, d *surfacedaemon.Daemon) error {
		srv := surface.NewServer(holdSurface)
		holdKeep.Serve(srv, h.follow)
		holdBorrow.Serve(srv, h.lend)
		exposure := d.Mount(srv, surface.Expose(holdKeep, holdBorrow))
		var keeping sync.WaitGroup
		defer keeping.Wait()
		defer end()
		done := d.Busy()
		keeping.Go(func() {
			defer done()
			broker := &Broker{State: spec.State, Self: self, Install: spec.Install, Env: environ.Current()}
			h.keep(ctx, broker, Request{Platform: spec.Platform, Pool: spec.Pool, NoWait: spec.NoWait, Narrate: os.Stderr})
		})
		d.Ready()
		return srv.Serve(ctx, d.Listener(), exposure)
	})
}

func holdIdentity() surfacedaemon.Identity { return surfacedaemon.Identity{SurfaceVersion: "1.0"} }

// keep holds a slot until ctx ends, and queues again whenever its link is lost.
func (h *holder) keep(ctx context.Context, broker *Broker, req Request) {
	for ctx.Err() == nil {
		s := broker.search(req)
		s.forHold = true
		s.behind = func(holders []api.SlotHolder) {
			h.set(api.HoldWaiting, "", holders, "waiting behind "+describe(holders))
		}
		slot, err := s.run(ctx)
		if errors.Is(err, ErrBusy) {
			h.set(api.HoldBusy, "", s.holders(), err.Error())
			return
		} else if err != nil {
			h.set(api.HoldFailed, "", nil, err.Error())
			return
		}
		h.set(api.HoldHeld, slot.Host.Name, nil, "holding a slot on "+slot.Host.Name)
		var lost <-chan struct{}
		if slot.Link != nil {
			lost = slot.Link.Done()
		}
		select {
		case <-lost:
			h.set(api.HoldWaiting, "", nil, "the link to "+slot.Host.Name+" was lost")
		case <-ctx.Done():
		}
		slot.Release()
		req.NoWait = false
	}
}

func (h *holder) set(status api.HoldStatus, host string, behind []api.SlotHolder, message string) {
	h.change(func() {
		h.state.Status, h.state.Host, h.state.Message, h.state.WaitingBehind = status, host, message, nil
		if len(behind) > 0 {
			h.state.WaitingBehind = &behind[0]
		}
	})
}

func (h *holder) change(edit func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	edit()
	close(h.changed)
	h.changed = make(chan struct{})
}

// await calls look, with the state locked, at once and after each change, and
// then, unlocked, the function that it returns, until that fails.
func (h *holder) await(ctx context.Context, look func() (then func() error)) error {
	for {
		h.mu.Lock()
		then, changed := look(), h.changed
		h.mu.Unlock()
		if err := then(); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (h *holder) follow(ctx context.Context, _ struct{}, send func(api.Hold) error) error {
	h.change(func() { h.releasing = false })
	return h.await(ctx, func() func() error {
		state := h.state
		return func() error { return send(state) }
	})
}

func (h *holder) lend(ctx context.Context, req loanRequest, send func(loan) error) error {
	var host string // once lent to this caller
	defer h.change(func() {
		if host != "" {
			if h.lent = false; h.releasing {
				h.end()
			}
		}
	})
	return h.await(ctx, func() func() error {
		held := h.state.Status == api.HoldHeld
		switch {
		case host != "" && !held:
			return func() error { return surface.Refuse("lost", "the slot was lost") }
		case host != "" || h.state.Status == "": // nothing new, or nothing yet
			return func() error { return nil }
		case held && !h.lent && !h.releasing && slices.Contains(req.Hosts, h.state.Host):
			host, h.lent = h.state.Host, true
		}
		return func() error { return send(loan{host}) }
	})
}

// release is the drain hook. While a lane has the slot, it only notes the wish.
func (h *holder) release(context.Context) (err error) {
	h.change(func() {
		if h.releasing = true; h.lent {
			err = errors.New("a run is using the slot, which is released when its lane ends")
		}
	})
	return err
}
