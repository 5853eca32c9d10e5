package surfacemcp

import (
	"context"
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
	updated := &mcp.ResourceUpdatedNotificationParams{URI: uri}
	if callerFrom(ctx).listening { // the subscription lasts as long as this request
		return r.follow(ctx, ctx, uri, func() error { return req.Session.NotifyResourceUpdated(ctx, updated) })
	}

	life, stop := context.WithCancel(p.life)
	p.mu.Lock()
	if earlier := p.subscribed[uri]; earlier != nil {
		earlier()
	} else if len(p.subscribed) == MaxSubscriptions {
		p.mu.Unlock()
		stop()
		return noValue(ctx, surface.Refuse(surface.CodeLimit, "a session may subscribe to %d resources; unsubscribe from one first", MaxSubscriptions))
	}
	p.subscribed[uri] = stop
	p.mu.Unlock()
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
	client, release := callerFrom(request).open()
	opened := make(chan struct{})
	failed := make(chan error, 1)
	// A slow reader costs one pending notification, however many changes it stands for.
	changed := make(chan struct{}, 1)
	change := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	go func() {
		defer release()
		defer close(changed)
		open := r.event
		values := func() iter.Seq2[Value, error] { return r.Watch(life, client, uri) }
		visit := func(Value) bool {
			if open {
				change()
			} else {
				open = true
				close(opened)
			}
			return true
		}
		err := watch(values, visit)
		if open && surface.IsTransport(err) {
			err = watch(func() iter.Seq2[Value, error] { return surface.Resubscribe(life, values) }, visit)
		}
		if !open {
			failed <- err
		} else if err != nil {
			change() // the read that follows says what is wrong
		}
	}()
	go func() {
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
	}()
	if r.event {
		return nil
	}
	request, cancel := context.WithTimeout(request, readDeadline)
	defer cancel()
	select {
	case <-opened:
		return nil
	case err := <-failed:
		return noValue(request, err)
	case <-request.Done():
		return noValue(request, nil)
	}
}
