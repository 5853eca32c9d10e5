package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/odu/internal/face/tui"
	"github.com/odu-ci/odu/surfacecli"
)

const (
	// glance is how long a run gets to end before the dashboard is worth opening.
	glance = 250 * time.Millisecond
	// editTime is the shortest run during which its starter may have edited the checkout.
	editTime = 2 * time.Second
)

// watcher shows one run until it ends.
type watcher struct {
	*app
	runID, url string
	// owner says that this command started the run, so that Ctrl-C cancels it.
	owner bool
	mode  string
	// beforePush says that GitHub cannot have the commit yet, so that owed statuses are no news.
	beforePush bool
	// check says that this command asked for the run as a check, whether it started or joined it.
	// oneOfMany says that the next save starts another, so that the summary needs no next steps.
	check, oneOfMany bool

	outputClosed bool
	view         client.View
}

func (w *watcher) watch(ctx context.Context) error {
	w.view.Combined = w.forCheckout()
	var lines *progress
	out := w.out
	switch {
	case w.mode == "json" || w.json():
		out = w.err
		lines = &progress{prose: out, data: w.call.Stdout, url: w.url, replay: w.askedFor()}
	case !w.wantsDashboard():
		lines = &progress{prose: out, url: w.url, replay: w.askedFor()}
	}

	var interrupted bool
	var err error
	if lines != nil {
		err = w.follow(ctx, lines)
	} else {
		interrupted, err = w.dashboard(ctx)
	}
	if interrupted || err != nil && ctx.Err() != nil {
		return w.interrupted(ctx, out, lines)
	}
	if err != nil {
		w.outputClosed = errors.Is(err, surfacecli.ErrOutputClosed)
		return orVerdict(err, verdictExit(w.view.Run.State, w.view.Result(), client.Drift{}))
	}
	drift, err := w.drift(ctx)
	if err != nil {
		return err
	}
	if w.check && !w.oneOfMany && !w.view.Result().Passed {
		w.nameIfNotCurrent(ctx)
	}
	return orVerdict(w.summarise(out, lines, drift), verdictExit(w.view.Run.State, w.view.Result(), drift))
}

// askedFor reports whether this command asked for the run, and did not just come to watch it.
func (w *watcher) askedFor() bool { return w.owner || w.check }

// nameIfNotCurrent makes the suggested commands name the run, if without --run they would mean another.
func (w *watcher) nameIfNotCurrent(ctx context.Context) {
	// The newer check starts only after this one has ended, so it may not be current yet.
	if newer := w.view.Run.SupersededBy; newer != "" {
		w.run = w.runID
		w.note("a newer check has begun: " + text.Bold.Of(w.about(newer, "attach")))
		return
	}
	current, err := client.Current(ctx, w.client, w.dir)
	if err != nil || current.RunID != w.runID {
		w.run = w.runID
	}
}

// interrupted ends the watching after Ctrl-C, and the run too if this command started it.
func (w *watcher) interrupted(ctx context.Context, out io.Writer, lines *progress) error {
	// After a key in the dashboard no signal has come yet, and one still ends the wait.
	if ctx.Err() != nil {
		ctx = context.WithoutCancel(ctx)
	}
	var err error
	if w.owner {
		err = w.cancel(ctx, lines)
	}
	if err == nil && w.view.Run.RunID != "" {
		drift, _ := w.drift(ctx) // only a remark rests on it here
		err = w.summarise(out, lines, drift)
	}
	if err != nil && !errors.Is(err, surfacecli.ErrOutputClosed) {
		w.note("the run may still be going: " + err.Error())
	}
	return exit(exitInterrupted)
}

// drift says how the checkout differs from the run by now. For the command that asked for
// the run that is only a remark: its exit is the verdict on what it was asked to test.
func (w *watcher) drift(ctx context.Context) (client.Drift, error) {
	run := w.view.Run
	if w.askedFor() && (run.Ref != "" || text.Elapsed(run) <= editTime.Milliseconds()) {
		return client.Drift{}, nil
	}
	drift, err := client.ReadDrift(ctx, w.client, run)
	if w.askedFor() {
		return client.Drift{Changed: drift.Changed}, nil
	}
	return w.relevant(run, drift), err
}

func (w *watcher) summarise(out io.Writer, lines *progress, drift client.Drift) error {
	shown := w.view
	if w.beforePush {
		shown.Debt, shown.Run.ReportingDebt = nil, 0
	}
	options := summaryOptions{excerpts: lines == nil, drift: drift, url: w.url, noSteps: w.oneOfMany}
	_, err := io.WriteString(out, w.summary(&shown, options))
	return err
}

// follow takes in frames until the run ends, and gives them to lines, if any.
func (w *watcher) follow(ctx context.Context, lines *progress) error {
	if lines != nil {
		defer lines.startHeartbeat()()
	}
	for frame, err := range client.Frames(ctx, w.client, w.runID) {
		if err != nil {
			return err
		}
		w.view.Apply(frame)
		if lines != nil {
			if err := lines.print(frame); err != nil {
				return err
			}
		}
	}
	if lines != nil {
		return lines.printInherited(&w.view)
	}
	return nil
}

func (w *watcher) cancel(ctx context.Context, lines *progress) error {
	w.note("cancelling the run")
	if _, err := client.Cancel(ctx, w.client, w.runID, "", client.NewRequest("")); err != nil {
		return err
	}
	return w.follow(ctx, lines)
}

func (w *watcher) wantsDashboard() bool {
	return w.mode != "plain" && w.mode != "json" && !w.json() && w.interactive()
}

// interactive reports whether the dashboard can have the terminal. A job in the
// background would be stopped for trying.
func (w *watcher) interactive() bool {
	in, ok := w.call.Stdin.(*os.File)
	if name := w.env.Get("TERM"); !ok || w.call.Terminal() == nil || name == "" || name == "dumb" {
		return false
	}
	foreground, err := unix.IoctlGetInt(int(in.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == unix.Getpgrp()
}

func (w *watcher) dashboard(ctx context.Context) (interrupted bool, err error) {
	brief, stop := context.WithTimeout(ctx, glance)
	defer stop()
	if err := w.follow(brief, nil); err == nil || brief.Err() == nil || ctx.Err() != nil {
		return false, err
	}
	if w.view.Run.RunID == "" { // the service is slow, and the dashboard needs the run's row
		first, err := client.Read(ctx, w.client, w.runID, w.view.Combined)
		if err != nil {
			return false, err
		}
		w.view = *first
	}
	ending, err := tui.Run(ctx, tui.Options{
		Client: w.client, Run: &w.view, Owner: w.owner, In: w.call.Stdin, Out: w.call.Terminal(), Env: w.env,
	})
	if w.view.Run.RunID != w.runID { // a rerun came after the end, and made a new run
		w.runID, w.url = w.view.Run.RunID, ""
	}
	return ending == tui.Quit && err == nil, err
}
