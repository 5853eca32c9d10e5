package client

import (
	"context"
	"errors"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
)

// A Check is what came of a save: a run to show, or the refusal to start one.
type Check struct {
	api.Started
	Refusal *api.Refusal
	// Saved is empty for the first check.
	Saved api.Saved
}

// A Checker checks a checkout at once, and again after each save that changes it.
type Checker struct {
	// Checks is closed when the Checker has stopped.
	Checks <-chan Check

	client *surface.Client
	stop   context.CancelCauseFunc
	// These belong to the goroutine that starts checks, until Checks is closed.
	own string // the latest run that this Checker started
	err error
}

// StartChecker starts a Checker, which the caller must Close. in must have Check set.
func StartChecker(ctx context.Context, c *surface.Client, in api.StartInput) *Checker {
	ctx, stop := context.WithCancelCause(ctx)
	checks := make(chan Check)
	k := &Checker{Checks: checks, client: c, stop: stop}
	// One check covers all the saves that come while it starts.
	saves := make(chan api.Saved, 1)
	go func() { stop(followSaves(ctx, c, in.Checkout, saves)) }()
	go func() {
		defer close(checks)
		k.err = k.checkEach(ctx, in, saves, checks)
	}()
	return k
}

// Close stops the Checker. With cancel it also cancels the run that it started last. It
// returns what had stopped the Checker before, unless that was the end of its context.
func (k *Checker) Close(ctx context.Context, cancel bool) error {
	k.stop(context.Canceled)
	for range k.Checks {
		continue // a start that is under way is seen through, so that its run is known
	}
	if errors.Is(k.err, context.Canceled) || ctx.Err() != nil {
		k.err = nil
	}
	if cancel {
		return errors.Join(k.err, k.cancelOwn(context.WithoutCancel(ctx)))
	}
	return k.err
}

func (k *Checker) checkEach(ctx context.Context, in api.StartInput, saves <-chan api.Saved, checks chan<- Check) error {
	for {
		var saved api.Saved
		select {
		case saved = <-saves:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		check, err := k.check(context.WithoutCancel(ctx), in)
		if err != nil {
			return err
		}
		if check.Joined && check.RunID == in.JoinRun {
			continue // the save changed nothing
		}
		in.JoinRun, check.Saved = check.RunID, saved
		select {
		case checks <- check:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (k *Checker) check(ctx context.Context, in api.StartInput) (Check, error) {
	in.Request = NewRequest("")
	started, err := Call(ctx, k.client, api.RunStart, in)
	refusal, refused := errors.AsType[*api.Refusal](err)
	if err != nil && !refused {
		return Check{}, err
	}
	// The service replaces only a check of the same scope, and ours is out of date whatever its scope.
	if k.own != started.RunID && k.own != started.Replaced {
		if err := k.cancelOwn(ctx); err != nil {
			return Check{}, err
		}
	}
	if !refused && !started.Joined {
		k.own = started.RunID
	}
	return Check{Started: started, Refusal: refusal}, nil
}

func (k *Checker) cancelOwn(ctx context.Context) error {
	id := k.own
	if id == "" {
		return nil
	}
	k.own = ""
	live, err := Call(ctx, k.client, api.RunList, api.ListInput{IDPrefix: id, Live: true})
	if err == nil && live.Total > 0 {
		_, err = Cancel(ctx, k.client, id, "", NewRequest(""))
	}
	return err
}

// followSaves passes saves on until ctx ends. When the link is lost it redials, and
// the stream's first frame then stands for the saves that it missed.
func followSaves(ctx context.Context, c *surface.Client, dir string, saves chan<- api.Saved) error {
	var o outage
	for {
		failure := errors.New("the service stopped watching the checkout")
		for saved, err := range api.Saves.Watch(ctx, c, api.SavesInput{Checkout: dir}) {
			if err != nil {
				failure = err
				break
			}
			o = outage{}
			select {
			case saves <- saved:
			default:
			}
		}
		if !o.retry(ctx, failure) {
			return failure
		}
	}
}
