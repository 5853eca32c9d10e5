package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/api"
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

	view client.View
}

func (w *watcher) watch(ctx context.Context) error {
	w.view.Combined = w.forCheckout()
	var lines *progress
	out := w.out
	switch {
	case w.mode == "json" || w.json():
		out = w.err
		lines = &progress{prose: out, data: w.call.Stdout, url: w.url, replay: w.owner}
	case w.mode == "plain" || !w.interactive():
		lines = &progress{prose: out, url: w.url, replay: w.owner}
	}

	var interrupted bool
	var err error
	if lines != nil {
		err = w.follow(ctx, lines)
	} else {
		interrupted, err = w.dashboard(ctx)
	}
	if interrupted = interrupted || err != nil && ctx.Err() != nil; interrupted {
		// After a key in the dashboard no signal has come yet, and one still ends the wait.
		if err = nil; ctx.Err() != nil {
			ctx = context.WithoutCancel(ctx)
		}
		if w.owner {
			err = w.cancel(ctx, lines)
		}
	}
	verdict := verdictExit(w.view.Run.State, w.view.Result())
	if interrupted {
		verdict = exitInterrupted
	}
	if err == nil && w.view.Run.RunID != "" {
		changed := (!w.owner || text.Elapsed(w.view.Run) > editTime.Milliseconds()) && w.checkoutChanged(ctx, w.view.Run)
		_, err = io.WriteString(out, w.summary(&w.view, summaryOptions{excerpts: lines == nil, changed: changed, url: w.url}))
	}
	if err != nil && interrupted && !errors.Is(err, surfacecli.ErrOutputClosed) {
		w.note("the run may still be going: " + err.Error())
		return verdict
	}
	return orVerdict(err, verdict)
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

// checkoutChanged reports whether a finished run is known to have tested
// something other than what the checkout holds now.
func (a *app) checkoutChanged(ctx context.Context, run api.Row) bool {
	if run.State.Live() {
		return false
	}
	answer, err := api.RunRead.Call(ctx, a.client, api.ReadInput{RunID: run.RunID, After: run.Cursor})
	return err == nil && answer.CheckoutChanged != nil && *answer.CheckoutChanged
}
