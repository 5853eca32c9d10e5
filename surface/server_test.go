package surface_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/attachment"
	"github.com/odu-ci/odu/surface/surfacetest"
)

func TestNoExposureServesOnlyReservedMembers(t *testing.T) {
	_, srv := newServer(surface.WithBuild("b1", "c1"))
	p := action(srv, "p", func(context.Context) error { return nil })
	c := surfacetest.NewClient(t, srv, nil)
	wantCode(t, call(t.Context(), c, p), surface.Refused, surface.CodeUnknownMember)
	id, err := surface.Identify.Call(t.Context(), c, surface.Empty{})
	check(t, err)
	equal(t, id.Baked, &surface.Build{ContractVersion: "1.0", BuildID: "b1", Commit: "c1"})
	clock, err := surface.ClockNow.Call(t.Context(), c, surface.Empty{})
	check(t, err)
	equal(t, clock.EpochMs > 0, true)
}

func TestSiblingsShareALinkItsExposureAndItsInterceptors(t *testing.T) {
	var order []string
	note := func(name string) surface.ServerOption {
		return surface.WithInterceptors(func(ctx context.Context, call surface.Call, next func(context.Context) error) error {
			order = append(order, name+" "+call.Tag+" "+surface.CallerFrom(ctx).User+" "+surface.Header(ctx, "k"))
			return next(ctx)
		})
	}
	_, srv := newServer(note("outer"))
	_, control := newServer(note("inner"))
	hello := action(control, "core.hello", func(context.Context) error { return nil })
	drain := action(control, "core.drain", func(context.Context) error { return nil })
	srv.Mount("control", control)
	c := srv.Client(surface.Expose(hello), surface.Caller{User: "ada"}, surface.ClientHeader("k", "default"))
	defer c.Close()

	check(t, call(surface.WithHeader(t.Context(), "k", "own"), c.Sibling("control"), hello))
	_, err := surface.Live.Call(t.Context(), c.Sibling("control"), surface.Empty{})
	check(t, err)
	equal(t, order, []string{"outer surface/control/core/hello ada own", "inner surface/control/core/hello ada own"})
	wantCode(t, call(t.Context(), c.Sibling("control"), drain), surface.Refused, surface.CodeUnknownMember)
	wantCode(t, call(t.Context(), c, hello), surface.Refused, surface.CodeUnknownMember)
}

func TestOnlyDeclaredRefusalsReachTheCaller(t *testing.T) {
	s, srv := newServer()
	wrapped := action(srv, "wrapped", func(context.Context) error {
		return fmt.Errorf("private: %w", errors.Join(io.EOF, busy{"lunch"}))
	})
	pointer := action(srv, "pointer", func(context.Context) error { return &busy{"tea"} })
	c := surfacetest.NewClient(t, srv, surface.Expose(wrapped, pointer))
	wantCode(t, call(t.Context(), c, wrapped), surface.Fault, surface.CodeInternal)

	surface.Refuses[busy](s)
	err := call(t.Context(), c, wrapped)
	got, _ := errors.AsType[busy](err)
	equal(t, got, busy{"lunch"})
	equal(t, string(surface.Classify(err).JSON()), `{"_tag":"Busy","why":"lunch","message":"busy: lunch"}`)
	got, _ = errors.AsType[busy](call(t.Context(), c, pointer))
	equal(t, got, busy{"tea"})

	surface.OnBadInput(s, func(message string) error { return busy{message} })
	_, err = c.Call(t.Context(), wrapped.Tag(""), []byte(`{"extra":1}`))
	for _, err := range []error{err, wrapped.Validate([]byte(`{"extra":1}`))} {
		wantCode(t, err, surface.Refused, "Busy")
		wantText(t, err, "extra")
	}
}

func TestLessonOneHandlersCrashFailsOneRequest(t *testing.T) {
	log := make(logLines, 2)
	s, srv := newServer(surface.WithLogger(slog.New(slog.NewTextHandler(log, nil))))
	cell := surface.NewCell[int](s, "cell", "")
	state := cell.Serve(srv, 1)
	crash := action(srv, "crash", func(context.Context) error { panic("boom") })
	exit := action(srv, "exit", func(context.Context) error { runtime.Goexit(); return nil })
	c := surfacetest.NewClient(t, srv, surface.Expose(cell, crash, exit))
	values := surfacetest.Follow(t, cell.Watch(t.Context(), c))
	values.Next()

	wantCode(t, call(t.Context(), c, crash), surface.Fault, surface.CodeInternal)
	wantText(t, receive(t, log), "surface/crash", "boom", "server_test.go")
	wantCode(t, call(t.Context(), c, exit), surface.Fault, surface.CodeInternal)
	state.Set(2)
	equal(t, values.Next(), 2)
}

// A stuck error blocks in every method.
type stuck struct{ release chan none }

func (s stuck) Error() string { <-s.release; return "the detail" }
func (s stuck) Is(error) bool { <-s.release; return false }
func (s stuck) As(any) bool   { <-s.release; return false }
func (s stuck) Unwrap() error { <-s.release; return nil }

// A circular error wraps itself.
type circular none

func (circular) Error() string   { return "circular" }
func (e circular) Unwrap() error { return e }

type explosive none

func (explosive) Error() string { panic("in Error") }

func TestContractABrokenErrorIsAFaultThatIsLoggedBeforeTheAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := make(logLines, 1)
		_, srv := newServer(surface.WithLogger(slog.New(slog.NewTextHandler(log, nil))))
		foreign := stuck{make(chan none)}
		defer close(foreign.release)
		for i, c := range []struct {
			run    func(context.Context) error
			logged string
		}{
			{func(context.Context) error { return io.ErrNoProgress }, io.ErrNoProgress.Error()},
			{func(context.Context) error { return foreign }, "stuck whose Error method does not return"},
			{func(context.Context) error { return errors.Join(io.EOF, foreign) }, "does not return"},
			{func(context.Context) error { panic(foreign) }, "does not return"},
			{func(context.Context) error { return explosive{} }, "in Error"},
			{func(context.Context) error { return circular{} }, "circular"},
		} {
			p := action(srv, fmt.Sprint("p", i), c.run)
			err := call(t.Context(), surfacetest.NewClient(t, srv, surface.Expose(p)), p)
			equal(t, fmt.Sprint(err), "internal error; the server's log has the detail")
			if len(log) == 0 {
				t.Fatalf("case %d was answered before it was logged", i)
			}
			wantText(t, <-log, c.logged)
		}
		check(t, srv.Shutdown(t.Context()))
	})
}

func TestContractEveryAcceptedCallEndsExactlyOnceAtShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, srv := newServer()
		finish, never := make(chan none), make(chan none)
		defer close(never)
		feed := surface.NewStream[none, int](s, "feed", "")
		feed.Serve(srv, func(ctx context.Context, _ none, _ func(int) error) error { <-ctx.Done(); return nil })
		p := newPeer(t, srv, surface.Expose(feed,
			action(srv, "slow", func(ctx context.Context) error { <-finish; return ctx.Err() }),
			action(srv, "poll", func(ctx context.Context) error { <-surface.Draining(ctx); return nil }),
			action(srv, "deaf", func(context.Context) error { <-never; return nil })))
		transcript := make(chan string)
		go func() { all, _ := io.ReadAll(p.conn); transcript <- string(all) }()
		for id, tag := range []string{"slow", "poll", "deaf", "feed/get"} {
			p.request(id, tag, "null")
		}
		synctest.Wait()

		ctx, giveUp := context.WithCancel(t.Context())
		stopped := async(func() error { return srv.Shutdown(ctx) })
		synctest.Wait()
		p.request(4, "slow", "null")
		close(finish)
		synctest.Wait()
		giveUp()
		equal(t, <-stopped, context.Canceled)

		all := <-transcript
		equal(t, strings.Count(all, "\n"), 5)
		const success, cut = `"Success"`, `"Failure","cause":[{"_tag":"Interrupt"`
		for id, end := range []string{success, success, cut, cut, cut} {
			wantText(t, all, fmt.Sprintf(`"requestId":%d,"exit":{"_tag":%s`, id, end))
		}
		equal(t, <-newPeer(t, srv, nil).served, surface.ErrServerClosed)
	})
}

func TestHandWrittenVerbs(t *testing.T) {
	_, srv := newServer()
	double := echo[int](srv, "n.echo")
	type in struct {
		N int `json:"n" jsonschema:"minimum=0"`
	}
	twice := surface.NewVerb("twice", "", func(ctx context.Context, c *surface.Client, v in) (int, error) {
		if v.N == 0 {
			return 0, busy{"zero"}
		}
		n, err := double.Call(ctx, c, v.N)
		return 2 * n, err
	}, surface.ReadOnly())
	e := surface.Expose(double)
	verbs, err := e.Verbs(twice)
	check(t, err)
	equal(
		t,
		[]any{verbs[0].Name, verbs[0].Mutates, verbs[1].Name, verbs[1].Mutates},
		[]any{"n_echo", true, "twice", false},
	)

	c := surfacetest.NewClient(t, srv, e)
	out, err := twice.Call(t.Context(), c, []byte(`{"n":2}`))
	check(t, err)
	equal(t, string(out), "4")
	for input, code := range map[string]string{`{"n":-1}`: surface.CodeBadInput, `{"n":0}`: "Busy"} {
		_, err = twice.Call(t.Context(), c, []byte(input))
		wantCode(t, err, surface.Refused, code)
	}
	_, err = twice.Call(t.Context(), surfacetest.NewClient(t, srv, nil), []byte(`{"n":2}`))
	wantCode(t, err, surface.Refused, surface.CodeUnknownMember)
	_, err = e.Verbs(twice, twice)
	wantText(t, err, `"twice" is declared twice`)
}

type upload struct {
	Files []attachment.File `json:"files"`
}

func TestContractAttachmentsAreVerifiedAndOfferedOnlyWhereGranted(t *testing.T) {
	s, srv := newServer()
	add := surface.NewProcedure[upload, []attachment.Manifest](s, "add", "")
	add.Serve(srv, func(_ context.Context, in upload) (out []attachment.Manifest, _ error) {
		for _, a := range in.Files {
			out = append(out, a.Manifest())
		}
		return out, nil
	})
	path := filepath.Join(t.TempDir(), "scan.png")
	check(t, os.WriteFile(path, []byte("%PDF-1"), 0o600))
	file, err := attachment.Read(path)
	check(t, err)

	c := surfacetest.NewClient(t, srv, surface.Expose(add, surface.Attachments))
	offer, err := surface.Capabilities.Call(t.Context(), c, surface.Empty{})
	check(t, err)
	equal(
		t,
		offer.Attachments,
		&surface.AttachmentOffer{
			Version:    1,
			MediaTypes: []string{"image/png", "image/jpeg", "application/pdf"},
			MaxBytes:   8 << 20,
		},
	)
	out, err := c.Call(
		t.Context(),
		add.Tag(""),
		[]byte(`{"files":[{"name":"/home/ada/scan.png","data":"JVBERi0x"},{"name":"b","data":"/9j/"}]}`),
	)
	check(t, err)
	wantText(
		t,
		string(out),
		`[{"name":"scan.png","kind":"document","mediaType":"application/pdf","size":6,"digest":"`+file.Manifest().Digest,
		`"image/jpeg","size":3`,
	)
	_, err = c.Call(t.Context(), add.Tag(""), []byte(`{"files":[{"name":"a.png","data":"aGk="}]}`))
	wantText(t, err, `"files.0"`, "not a PNG, JPEG or PDF")
	_, err = attachment.New("big", append([]byte("%PDF-"), make([]byte, attachment.MaxSize)...))
	wantText(t, err, "larger than 8 MiB")

	textOnly := surfacetest.NewClient(t, srv, surface.Expose(add))
	offer, err = surface.Capabilities.Call(t.Context(), textOnly, surface.Empty{})
	check(t, err)
	equal(t, offer, surface.Offer{})
	_, err = add.Call(t.Context(), textOnly, upload{[]attachment.File{file}})
	wantCode(t, err, surface.Refused, surface.CodeNoAttachments)
	_, err = add.Call(t.Context(), textOnly, upload{})
	check(t, err)
}

func TestContractAnswersCannotCarryAttachmentBytes(t *testing.T) {
	_, srv := newServer()
	wantText(t, srv.Check(surface.Expose(echo[upload](srv, "leak"))), `"leak"`, "Manifest")
}
