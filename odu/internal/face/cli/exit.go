package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli"
)

// exit is an exit code. As an error, it says that all has been printed.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit %d", int(e)) }

// The exits of commands that report on CI. The others use 0, 1, 4 and 130.
const (
	exitPassed       = 0
	exitFailed       = 1
	exitStillRunning = 2
	exitNoVerdict    = 3
	exitUnknownRun   = 4
	exitRefused      = 5
	exitInterrupted  = 130
)

// verdictExit is the exit that says where a run stands.
func verdictExit(state api.RunState, result client.Result, drift client.Drift) exit {
	switch {
	case state == api.StateOwnerLost:
		return exitNoVerdict
	case state == api.StateExpired:
		return exitUnknownRun
	case result.Passed && drift.HeadMoved:
		return exitNoVerdict
	case result.Passed:
		return exitPassed
	case !state.Live() || result.Counts.Red() > 0:
		return exitFailed
	}
	return exitStillRunning
}

// exitRule says which exits a command's errors have.
type exitRule int

const (
	plainExits exitRule = iota
	ciExits
)

// usage marks an error that surfacecli prints, with a pointer to the help.
type usage struct{ error }

func usagef(format string, args ...any) error { return usage{surfacecli.Usagef(format, args...)} }

// fail prints an error with its way out, and chooses its exit.
func (a *app) fail(ctx context.Context, exits exitRule, err error) error {
	if code, ok := errors.AsType[exit](err); ok {
		return surfacecli.Exit(int(code), nil)
	}
	if wrong, ok := errors.AsType[usage](err); ok {
		return wrong.error
	}
	if err == nil || errors.Is(err, surfacecli.ErrOutputClosed) {
		return nil
	}
	if ctx.Err() != nil {
		return surfacecli.Exit(exitInterrupted, nil)
	}

	code, message := exitFailed, err.Error()
	if exits == ciExits {
		code = exitNoVerdict
	}
	if refusal, ok := errors.AsType[*api.Refusal](err); ok {
		message = a.explain(refusal)
		missing := refusal.Code == api.UnknownRun || refusal.Code == api.Expired
		switch {
		case missing && (exits == ciExits || !a.forCheckout()):
			code = exitUnknownRun
		case exits == ciExits:
			code = exitRefused
		}
	}
	if surface.IsTransport(err) && a.origin != "" {
		message = fmt.Sprintf("no answer from %s: %s\n", a.origin, message) +
			"  --origin never starts a service: run odu web on that machine, or leave the flag out"
	} else if surface.IsTransport(err) {
		message += "\n  try: " + text.Bold.Of("odu doctor")
	}
	a.note(message)
	return surfacecli.Exit(code, nil)
}

// refusedJSON also gives a refusal as data, when data was asked for. It returns err.
func (a *app) refusedJSON(err error, name, runID string) error {
	refusal, ok := errors.AsType[*api.Refusal](err)
	if !ok || !a.json() {
		return err
	}
	if refusal.Code == api.BadCursor {
		name = "cursor_refused"
	} else if name == "" || refusal.Code == api.UnknownRun || refusal.Code == api.Expired {
		name = string(refusal.Code)
	}
	_ = a.printJSON(struct { // the refusal matters more than a closed pipe
		Error string `json:"error"`
		api.Refusal
		Run string `json:"run,omitzero"`
	}{name, *refusal, runID})
	return err
}

// orVerdict gives a failed write's error, unless the reader has merely gone:
// the exit is then still the verdict.
func orVerdict(err error, verdict exit) error {
	if err == nil || errors.Is(err, surfacecli.ErrOutputClosed) {
		return verdict
	}
	return err
}
