package surfaceapp

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// shutdownGrace is how long a cancelled handler has to return.
const shutdownGrace = 5 * time.Second

// Listen binds the address of an http origin. It refuses any but a loopback one.
func Listen(origin string) (net.Listener, error) {
	u, err := ParseOrigin(origin)
	if err != nil {
		return nil, err
	}
	host, port := u.Hostname(), u.Port()
	if u.Scheme != "http" || !IsLoopback(host) {
		return nil, fmt.Errorf(
			"cannot listen on %s: only http on a loopback address is served; put a proxy in front for anything else", u)
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if port == "" {
		port = defaultPort(u.Scheme)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

// Serve serves handler on every listener until ctx ends or a listener fails.
// It then closes the listeners, cancels every request and WebSocket, and waits
// up to five seconds for their handlers. It returns nil when ctx ended it.
//
// To let calls in progress finish, shut the surface's server down before
// ending ctx. Requests on a unix listener are [Private], so never put a proxy
// in front of one.
func Serve(ctx context.Context, handler http.Handler, listeners ...net.Listener) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// net/http forgets a connection once it is upgraded, so handlers are counted here.
	var handling sync.RWMutex
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !handling.TryRLock() {
				http.Error(w, "shutting down", http.StatusServiceUnavailable)
				return
			}
			defer handling.RUnlock()
			handler.ServeHTTP(w, r)
		}),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext:       withPeer,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	failed := make(chan error, len(listeners))
	var accepting sync.WaitGroup
	for _, l := range listeners {
		accepting.Go(func() { failed <- server.Serve(l) })
	}
	var err error
	select {
	case <-ctx.Done():
	case err = <-failed:
		cancel()
	}

	grace, stop := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer stop()
	go func() {
		handling.Lock()
		stop()
	}()
	// Shutdown alone would also wait for the spare connections that browsers
	// open and never use. Finished answers still get a moment to be flushed.
	flush, stopFlush := context.WithCancel(context.WithoutCancel(ctx))
	defer stopFlush()
	context.AfterFunc(grace, func() { time.AfterFunc(100*time.Millisecond, stopFlush) })
	_ = server.Shutdown(flush) // what is left is closed below
	<-grace.Done()
	_ = server.Close() // the listeners are closed already
	accepting.Wait()
	return err
}
