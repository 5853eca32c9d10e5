package surfacemcp

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface"
)

const (
	// MaxSubscriptions is how many resources one session may subscribe to.
	MaxSubscriptions = 1024
	// updateGap is the least time between two notifications about one resource.
	updateGap = 200 * time.Millisecond
)

// subscribe answers once the resource is being watched, so a read that follows misses no change.
func (p *peer) subscribe(ctx context.Context, req *mcp.SubscribeRequest) error {
	uri := req.Params.URI
	r := p.table.find(uri)
	if r == nil {
		return mcp.ResourceNotFoundError(uri)
	}
	if err := r.checkAllowed(ctx, uri); err != nil {
		return err
	}
	updated := &mcp.ResourceUpdatedNotificationParams{URI: uri}
	if ctx.Value(listeningKey{}) != nil { // the subscription lasts as long as this request
		return r.follow(ctx, ctx, uri, func() error { return req.Session.NotifyResourceUpdated(ctx, updated) })
	}

	life, stop := context.WithCancel(p.life)
	if !p.remember(uri, stop) {
		stop()
		return noValue(ctx, surface.Refuse(surface.CodeLimit,
			"a session may subscribe to %d resources; unsubscribe from one first", MaxSubscriptions))
	}
	err := r.follow(ctx, life, uri, func() error { return p.ResourceUpdated(life, updated) })
	if err != nil && life.Err() == nil {
		p.forget(uri)
	}
	return err
}

func (p *peer) unsubscribe(_ context.Context, req *mcp.UnsubscribeRequest) error {
	p.forget(req.Params.URI)
	return nil
}

// remember replaces any earlier subscription to uri. It reports false if the session has too many.
func (p *peer) remember(uri string, stop context.CancelFunc) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if stopEarlier := p.subscribed[uri]; stopEarlier != nil {
		stopEarlier()
	} else if len(p.subscribed) == MaxSubscriptions {
		return false
	}
	p.subscribed[uri] = stop
	return true
}

func (p *peer) forget(uri string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if stop := p.subscribed[uri]; stop != nil {
		stop()
		delete(p.subscribed, uri)
	}
}

// follow calls notify after changes until life ends. It returns when the first
// value has come, or with the reason why none did during the request.
func (r *resource) follow(request, life context.Context, uri string, notify func() error) error {
	ctx, client, release := senderFrom(request).open(life)
	opened := make(chan error, 1)
	// A slow reader costs one pending notification, however many changes it stands for.
	changed := make(chan struct{}, 1)
	go func() {
		defer release()
		defer close(changed)
		r.watchChanges(ctx, client, uri, opened, changed)
	}()
	go notifyOfChanges(life, changed, notify)
	if r.event {
		return nil
	}
	request, cancel := context.WithTimeout(request, readDeadline)
	defer cancel()
	select {
	case err := <-opened:
		if err != nil {
			return noValue(request, err)
		}
		return nil
	case <-request.Done():
		return noValue(request, nil)
	}
}

// watchChanges tells opened of the first value, or why none came, and changed of each later one.
func (r *resource) watchChanges(
	ctx context.Context, client *surface.Client, uri string, opened chan<- error, changed chan<- struct{},
) {
	change := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	open := r.event
	values := func() iter.Seq2[Value, error] { return r.Watch(ctx, client, uri) }
	visit := func(Value) bool {
		if open {
			change()
		} else {
			open = true
			opened <- nil
		}
		return true
	}
	err := watch(values, visit)
	if open && mayRecover(err) {
		err = watch(func() iter.Seq2[Value, error] { return surface.Resubscribe(ctx, values) }, visit)
	}
	switch {
	case !open:
		opened <- cmp.Or[error](err, errNoValue)
	case err != nil:
		change() // the read that follows says what is wrong
	}
}

func notifyOfChanges(life context.Context, changed <-chan struct{}, notify func() error) {
	for range changed {
		if life.Err() != nil {
			return
		}
		_ = notify() // a client that has gone ends life
		select {
		case <-time.After(updateGap):
		case <-life.Done():
		}
	}
}

// mayRecover reports whether a new link could get past err.
func mayRecover(err error) bool {
	failure, ok := errors.AsType[*surface.Error](err)
	return ok && (failure.Kind == surface.Transport || failure.Code == surface.CodeUnauthenticated)
}
