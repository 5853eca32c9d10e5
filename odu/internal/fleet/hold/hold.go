// Package hold keeps a slot for a checkout between its runs.
//
// A hold is a small daemon for one checkout and platform. It takes a slot as a run would, and
// lends it to one lane at a time, for as long as that lane's subscription to "borrow" is open.
package hold

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/fleet/slots"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacedaemon"
	"github.com/odu-ci/odu/surfacedaemon/supervisor"
)

var (
	holdSurface = surface.New("hold", "1.0")
	holdKeep    = surface.NewStream[struct{}, api.Hold](holdSurface, "keep",
		"Follow the hold, and take back a release that is pending.")
	holdBorrow = surface.NewStream[loanRequest, loan](holdSurface, "borrow", "Use the held slot.")

	identity = surfacedaemon.Identity{SurfaceVersion: "1.0"}
)

type loanRequest struct {
	Hosts []string `json:"hosts"` // those that the lane may run on
}

type loan struct {
	Host string `json:"host"` // "" means not yet
}

// Checkout is the holds of one checkout. It is a [slots.Lender], and is safe for concurrent use.
type Checkout struct {
	slots.Setting
	Root string
}

func (c Checkout) dir(platform string) string {
	return c.Dir("holds", slots.ShortHash(c.Root)+"."+platform)
}

// Holds reports whether the checkout has a hold for a platform.
func (c Checkout) Holds(platform string) bool {
	_, held, _ := surfacedaemon.Home{Dir: c.dir(platform)}.Holder() // in doubt, queue like anyone
	return held
}

// Borrow waits until the hold lends its slot. The loan outlives ctx, which only bounds the wait.
func (c Checkout) Borrow(ctx context.Context, platform string, hostNames []string, busy func()) (*slots.Loan, error) {
	home, err := surfacedaemon.OpenHome(c.dir(platform))
	if err != nil {
		return nil, err
	}
	client := surface.NewClient(surface.DialUnix(home.Socket))
	giveBack := func() { _ = client.Close() }
	stopWaiting := context.AfterFunc(ctx, giveBack)
	granted, ended := make(chan string, 1), make(chan struct{})
	go func() {
		defer close(ended)
		for l, err := range holdBorrow.Watch(context.WithoutCancel(ctx), client, loanRequest{hostNames}) {
			if err == nil && l.Host != "" {
				granted <- l.Host
			} else if err == nil {
				busy()
			}
		}
	}()
	var host string
	select {
	case host = <-granted:
	case <-ended:
	}
	gaveUp := !stopWaiting()
	if gaveUp || host == "" {
		giveBack()
		return nil, errors.New("this checkout's hold has ended")
	}
	return &slots.Loan{Host: host, Ended: ended, GiveBack: giveBack}, nil
}

// Take starts a hold unless there is one, and says where it stands. It waits that long for a first answer.
func (c Checkout) Take(ctx context.Context, request slots.Request, patience time.Duration) (api.Hold, error) {
	home, err := surfacedaemon.OpenHome(c.dir(request.Platform))
	if err != nil {
		return api.Hold{}, err
	}
	s := &supervisor.Supervisor{Home: home, Want: identity, Command: func() (supervisor.Spec, error) {
		arg, err := json.Marshal(spec{
			Home: home.Dir, State: c.State, Install: c.Install,
			Platform: request.Platform, Pool: request.Pool, NoWait: request.NoWait,
		})
		return supervisor.Spec{Path: c.Self, Args: []string{Command, string(arg)}, Env: c.Env, Unit: "odu-hold"}, err
	}}
	status, err := s.Ensure(ctx)
	if err != nil {
		return api.Hold{}, err
	}
	hold, err := firstState(ctx, home, patience)
	switch {
	case err != nil:
	case hold.Status == "":
		hold.Platform, hold.HolderPID = request.Platform, status.PID
		hold.Status, hold.Message = api.HoldWaiting, "still connecting"
	case Ended(hold):
		hold.HolderPID = 0
		_, err = s.Stop(ctx) // so that the next call starts afresh
	case hold.Status == api.HoldHeld && !status.Started:
		hold.Status = api.HoldAlready
	}
	return hold, err
}

// firstState has no status if the hold has got nowhere within the time.
func firstState(ctx context.Context, home surfacedaemon.Home, patience time.Duration) (api.Hold, error) {
	client := surface.NewClient(surface.DialUnix(home.Socket))
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for state, err := range holdKeep.Watch(ctx, client, struct{}{}) {
		if ctx.Err() == nil && (err != nil || state.Status != "") {
			return state, err
		}
	}
	return api.Hold{}, nil
}

// Ended reports whether a hold has given up.
func Ended(h api.Hold) bool { return h.Status == api.HoldBusy || h.Status == api.HoldFailed }

// Release ends the holds for these platforms, or for all if none is named, and lists the platforms that had one.
func (c Checkout) Release(ctx context.Context, platforms []string) ([]string, error) {
	var released []string
	entries, _ := os.ReadDir(c.Dir("holds")) // no folder, no holds
	for _, entry := range entries {
		platform, ours := strings.CutPrefix(entry.Name(), filepath.Base(c.dir("")))
		if !ours || (len(platforms) > 0 && !slices.Contains(platforms, platform)) {
			continue
		}
		home, err := surfacedaemon.OpenHome(c.dir(platform))
		if err != nil {
			return released, err
		}
		stopped, err := (&supervisor.Supervisor{Home: home}).Stop(ctx)
		if stopped || errors.As(err, new(*surfacedaemon.DrainRefused)) {
			released = append(released, platform)
		} else if err != nil {
			return released, err
		}
	}
	return released, nil
}
