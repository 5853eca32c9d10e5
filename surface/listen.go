package surface

import (
	"context"
	"errors"
	"net"
	"sync"
	"syscall"
	"time"
)

// Serve serves each connection of l until ctx ends or the server shuts down,
// then closes l and returns nil once its links have ended. It authenticates
// nobody: use [ListenUnix], or put the surfaceapp package in front. Its callers
// are private if l has a method Private() bool that says so.
func (s *Server) Serve(ctx context.Context, l net.Listener, e *Exposure) error {
	defer l.Close()
	if err := s.Check(e); err != nil {
		return err
	}
	var links sync.WaitGroup
	linkCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-linkCtx.Done():
		case <-s.draining:
		}
		_ = l.Close() // Accept reports it
	}()
	owned, ok := l.(interface{ Private() bool })
	private := ok && owned.Private()
	for {
		link, err := l.Accept()
		switch {
		case err == nil:
			caller := Caller{Link: l.Addr().Network(), Private: private}
			if caller.Link != "unix" {
				caller.Addr = link.RemoteAddr().String()
			}
			links.Go(func() {
				err := s.ServeConn(linkCtx, link, e, caller)
				if err != nil && !errors.Is(err, ErrServerClosed) {
					s.Logger().Warn("link ended", "link", caller.Link, "error", err)
				}
			})
		case ctx.Err() != nil || s.isDraining():
			links.Wait()
			return nil
		case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE):
			s.Logger().Warn("cannot accept a link", "error", err)
			time.Sleep(100 * time.Millisecond)
		default:
			cancel()
			links.Wait()
			return err
		}
	}
}
