package hold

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
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/fleet/slots"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacedaemon"
)

// Command is the hidden command that runs [Main].
const Command = "__hold"

// spec is the hold process's one argument.
type spec struct {
	Home, State, Install, Platform string
	Pool                           hosts.Pool
	NoWait                         bool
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

// Main is the hold process. It ends when it is released, when it cannot get
// a slot, or when the state folder is deleted.
func Main(args []string) int {
	err := runHold(args)
	if err != nil && !errors.Is(err, surfacedaemon.ErrRunning) {
		fmt.Fprintln(os.Stderr, "odu: hold:", err)
		return 1
	}
	return 0
}

func runHold(args []string) error {
	var spec spec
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
	h := &holder{end: end, changed: make(chan struct{})}
	h.state = api.Hold{Platform: spec.Platform, HolderPID: os.Getpid()}
	config := surfacedaemon.Config{
		Home: home, Identity: identity, Drain: h.release,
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
			setting := slots.Setting{State: spec.State, Self: self, Install: spec.Install, Env: environ.Current()}
			request := slots.Request{Platform: spec.Platform, Pool: spec.Pool, NoWait: spec.NoWait, Narrate: os.Stderr}
			h.keep(ctx, &slots.Broker{Setting: setting}, request)
		})
		d.Ready()
		return srv.Serve(ctx, d.Listener(), exposure)
	})
}

// keep holds a slot until ctx ends, and queues again whenever its link is lost.
func (h *holder) keep(ctx context.Context, broker *slots.Broker, req slots.Request) {
	var inTheWay []api.SlotHolder
	req.Behind = func(holders []api.SlotHolder) {
		inTheWay = holders
		if !req.NoWait {
			h.set(api.HoldWaiting, "", holders, "waiting behind "+slots.Describe(holders))
		}
	}
	for ctx.Err() == nil {
		slot, err := broker.Reserve(ctx, req)
		if errors.Is(err, slots.ErrBusy) {
			h.set(api.HoldBusy, "", inTheWay, err.Error())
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
		if host == "" {
			return
		}
		h.lent = false
		if h.releasing {
			h.end()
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
		h.releasing = true
		if h.lent {
			err = errors.New("a run is using the slot, which is released when its lane ends")
		}
	})
	return err
}
