package surface_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
)

func TestALinkEndsWhenItsCallerExpiresOrIsRevoked(t *testing.T) {
	for _, how := range []string{"expired", "revoked"} {
		synctest.Test(t, func(t *testing.T) {
			s, srv := newServer()
			cell := surface.NewCell[int](s, "cell", "")
			state := cell.Serve(srv, 1)
			hang := action(srv, "hang", func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
			revoked := make(chan none)
			c := srv.Client(surface.Expose(cell, hang), surface.Caller{Expires: time.Now().Add(time.Hour), Revoked: revoked})
			defer c.Close()
			values := surfacetest.Follow(t, cell.Watch(t.Context(), c))
			values.Next()
			hung := async(func() error { return call(t.Context(), c, hang) })
			synctest.Wait()

			if how == "revoked" {
				close(revoked)
			} else {
				time.Sleep(time.Hour)
			}
			state.Set(2)
			late, err := values.Rest()
			equal(t, late, nil)
			wantCode(t, err, surface.Refused, surface.CodeUnauthenticated)
			wantText(t, err, how)
			wantCode(t, <-hung, surface.Transport, surface.CodeInterrupted) // it may have taken effect
			synctest.Wait()
			equal(t, c.Status().State, surface.Unauthenticated)

			again := surface.Resubscribe(t.Context(), func() iter.Seq2[int, error] { return cell.Watch(t.Context(), c) })
			_, err = surfacetest.Follow(t, again).Rest()
			wantCode(t, err, surface.Refused, surface.CodeUnauthenticated)
		})
	}
}

func TestACallerWhoIsRevokedDuringACallGetsNoAnswer(t *testing.T) {
	s, srv := newServer()
	var revoked chan none
	poll := surface.NewProcedure[none, string](s, "poll", "")
	poll.Serve(srv, func(context.Context, none) (string, error) {
		close(revoked)
		return "written afterwards", nil
	})
	refuse := action(srv, "refuse", func(context.Context) error {
		close(revoked)
		return surface.Refuse("taken", "written afterwards")
	})
	signOut := action(srv, "signOut", func(context.Context) error {
		close(revoked)
		return nil
	})
	try := func(m *surface.Member) error {
		revoked = make(chan none)
		_, err := srv.Call(t.Context(), surface.Expose(m), surface.Caller{Revoked: revoked}, m.Tag(""), nil)
		return err
	}
	wantCode(t, try(poll.Member), surface.Transport, surface.CodeInterrupted)
	wantCode(t, try(refuse.Member), surface.Transport, surface.CodeInterrupted)
	check(t, try(signOut.Member))
}

func TestResubscribeGoesOnWithAFreshCredential(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, srv := newServer()
		cell := surface.NewCell[int](s, "cell", "")
		state := cell.Serve(srv, 1)
		c := surface.NewClient(func(context.Context) (io.ReadWriteCloser, error) {
			near, far := net.Pipe()
			caller := surface.Caller{Expires: time.Now().Add(time.Minute)}
			async(func() error { return srv.ServeConn(t.Context(), far, surface.Expose(cell), caller) })
			return near, nil
		})
		defer c.Close()
		open := func() iter.Seq2[int, error] { return cell.Watch(t.Context(), c) }
		values := surfacetest.Follow(t, surface.Resubscribe(t.Context(), open))
		values.Next()
		time.Sleep(90 * time.Second)
		state.Set(2)
		values.Until(func(n int) bool { return n == 2 })
		equal(t, c.Status().State, surface.Connected)
	})
}

func TestAnotherMajorVersionIsRefused(t *testing.T) {
	server := surface.New("shop", "2.1")
	srv := surface.NewServer(server)
	_, control := newServer()
	srv.Mount("control", control)
	ran := 0
	hello := action(control, "hello", func(context.Context) error { return nil })
	e := surface.Expose(hello, action(srv, "buy", func(context.Context) error { ran++; return nil }))

	for version, admitted := range map[string]bool{"2.0": true, "2.7": true, "": true, "1.9": false, "21.0": false} {
		buy := surface.NewProcedure[none, none](surface.New("shop", version), "buy", "")
		c := surfacetest.NewClient(t, srv, e, surface.ClientVersion(version))
		for _, err := range []error{c.Connect(t.Context()), call(t.Context(), surfacetest.NewClient(t, srv, e), buy)} {
			if admitted {
				check(t, err)
				continue
			}
			wantCode(t, err, surface.Refused, surface.CodeIncompatible)
			wantText(t, err, version, "2.1")
		}
		equal(t, c.Status().State == surface.Incompatible, !admitted)
		check(t, call(t.Context(), c.Sibling("control"), hello))
		_, err := surface.Identify.Call(t.Context(), c, surface.Empty{})
		check(t, err)
	}
	equal(t, ran, 3)

	// One link: a version that was accepted must not let another through, nor a refused one be forgotten.
	c := surfacetest.NewClient(t, srv, e)
	for _, version := range []string{"2.0", "2.0", "1.0", "1.0", "2.0"} {
		err := call(t.Context(), c, surface.NewProcedure[none, none](surface.New("shop", version), "buy", ""))
		equal(t, err == nil, version == "2.0")
	}
}

// annotated is an application's own wrapper.
type annotated struct{ cause error }

func (annotated) Error() string   { return "private" }
func (a annotated) Unwrap() error { return a.cause }

// convertible holds no refusal, but offers one.
type convertible none

func (convertible) Error() string { return "private" }
func (convertible) As(target any) bool {
	b, ok := target.(*busy)
	if ok {
		*b = busy{"converted"}
	}
	return ok
}

func TestARefusalIsFoundAsErrorsAsFindsIt(t *testing.T) {
	s, srv := newServer()
	surface.Refuses[busy](s)
	for i, c := range []struct {
		err  error
		want string
	}{
		{annotated{busy{"lunch"}}, "busy: lunch"},
		{&annotated{fmt.Errorf("%w", annotated{surface.Refuse("closed", "come back later")})}, "come back later"},
		{errors.Join(annotated{io.EOF}, annotated{convertible{}}), "busy: converted"},
	} {
		p := action(srv, fmt.Sprint("p", i), func(context.Context) error { return c.err })
		equal(t, fmt.Sprint(call(t.Context(), surfacetest.NewClient(t, srv, surface.Expose(p)), p)), c.want)
	}
}

func TestAMistakeInAHandlersOwnCallIsAFault(t *testing.T) {
	_, far := newServer()
	number := echo[int](far, "number")
	picky := action(far, "picky", func(context.Context) error { return surface.Refuse(surface.CodeBadInput, "no") })
	closed := action(far, "closed", func(context.Context) error { return surface.Refuse("closed", "later") })
	upstream := surfacetest.NewClient(t, far, surface.Expose(number, picky, closed))

	_, srv := newServer()
	for i, c := range []struct{ tag, input, want string }{
		{number.Tag(""), `"text"`, surface.CodeInternal},
		{number.Tag(""), `{`, surface.CodeInternal},
		{picky.Tag(""), ``, surface.CodeInternal},
		{"surface/gone", ``, surface.CodeInternal},
		{closed.Tag(""), ``, "closed"},
	} {
		p := action(srv, fmt.Sprint("p", i), func(ctx context.Context) error {
			_, err := upstream.Call(ctx, c.tag, []byte(c.input))
			return annotated{err}
		})
		err := call(t.Context(), surfacetest.NewClient(t, srv, surface.Expose(p)), p)
		equal(t, surface.Classify(err).Code, c.want)
	}
}

func TestInterceptorsSeeAnswersAndFinishedReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		seen := make(chan string, 4)
		note := func(side string) surface.Interceptor {
			return func(ctx context.Context, call surface.Call, next func(context.Context) error) error {
				err := next(surface.WithHeader(ctx, "side", side))
				seen <- fmt.Sprintf("%s %s %q %s %v", side, call.Member.Name, surface.Header(ctx, "side"), call.Answer(), err)
				return err
			}
		}
		s, srv := newServer(surface.WithInterceptors(note("server")))
		cell, number := surface.NewCell[int](s, "cell", ""), echo[int](srv, "number")
		cell.Serve(srv, 1)
		c := surfacetest.NewClient(t, srv, surface.Expose(cell, number), surface.ClientInterceptors(note("client")))

		_, err := number.Call(t.Context(), c, 7)
		check(t, err)
		equal(t, []string{<-seen, <-seen}, []string{`server number "client" 7 <nil>`, `client number "" 7 <nil>`})
		_, err = cell.Get(t.Context(), c)
		check(t, err)
		wantText(t, []string{<-seen, <-seen}, `server cell "client"  <nil>`, `client cell ""  <nil>`)
	})
}

type contextKey struct{}

func TestInMemoryEachCallBringsItsOwnValuesButNoHeadersOfItsCaller(t *testing.T) {
	s, srv := newServer()
	inner := surface.NewProcedure[none, string](s, "inner", "")
	outer := surface.NewProcedure[none, string](s, "outer", "")
	describe := func(ctx context.Context) string {
		return fmt.Sprint(ctx.Value(contextKey{}), ",", surface.Header(ctx, "own"), ",", surface.Header(ctx, "face"))
	}
	var c *surface.Client
	inner.Serve(srv, func(ctx context.Context, _ none) (string, error) { return describe(ctx), ctx.Err() })
	outer.Serve(srv, func(ctx context.Context, _ none) (string, error) {
		theirs, err := inner.Call(ctx, c, none{})
		return describe(ctx) + " " + theirs, err
	})
	c = surfacetest.NewClient(t, srv, surface.Expose(inner, outer))
	for _, value := range []string{"a", "b"} {
		ctx := surface.WithHeader(context.WithValue(t.Context(), contextKey{}, value), "own", "1")
		ctx = surface.WithFaceHeaders(ctx, func(name string) string { return map[string]string{"face": "2"}[name] })
		got, err := outer.Call(ctx, c, none{})
		check(t, err)
		equal(t, got, value+",1,2 "+value+",,")
	}
}

func TestShutdownWaitsForACallThatHasNoLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, srv := newServer()
		hang := action(srv, "hang", func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
		direct := func() error {
			_, err := srv.Call(t.Context(), surface.Expose(hang), surface.Caller{}, hang.Tag(""), nil)
			return err
		}
		hung := async(direct)
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		equal(t, srv.Shutdown(ctx), context.DeadlineExceeded)
		wantCode(t, <-hung, surface.Transport, surface.CodeInterrupted)
		wantCode(t, direct(), surface.Transport, surface.CodeInterrupted)
	})
}
