package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

// maxScript is the most bytes that a script of the longest allowed length can have.
const maxScript = 65536 * utf8.UTFMax

func (a *app) replCommand() *cobra.Command {
	var code, session, requestID string
	cmd := &cobra.Command{
		Use:     "repl",
		GroupID: groupFaces,
		Short:   "Run TypeScript against the service's verbs.",
		Long: `At a terminal this is a prompt. Otherwise the script is -e's, or standard input.
The last expression is the result, and results[0].data is the console's result before it.
Exits: 0 the script succeeded, 1 it did not, 130 interrupted (which cancels it).`,
		Example: examples(
			"odu repl",
			"odu repl -e '(await odu.run_list({})).total'",
			"odu repl --session triage < flaky.ts",
		),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			if session != "" && !regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`).MatchString(session) {
				return usagef("--session cannot be %q: a console's name is up to 64 lower-case letters, digits "+
					"and ._-, led by a letter or digit", session)
			}
			if !a.call.Flags.Changed("eval") {
				if keyboard, ok := a.call.Stdin.(*os.File); ok && isTerminal(keyboard) {
					if requestID != "" {
						return usagef("--request-id names one script: give that with -e or on standard input")
					}
					return a.prompt(ctx, keyboard, session)
				}
				read, err := io.ReadAll(io.LimitReader(a.call.Stdin, maxScript+1))
				if err != nil {
					return fmt.Errorf("reading the script: %w", err)
				}
				code = string(read)
				if len(code) > maxScript {
					return usagef("the script is over %d characters", maxScript/utf8.UTFMax)
				}
			}
			if strings.TrimSpace(code) == "" {
				return usagef("the script is empty: give one with -e or on standard input")
			}
			entry, err := a.script(ctx, api.ScriptInput{Code: code, Session: session, RequestID: requestID})
			if err != nil {
				return a.refusedJSON(err, "", "")
			}
			verdict := exit(exitFailed)
			if entry.Status == api.ScriptSucceeded {
				verdict = exitPassed
			} else if ctx.Err() != nil {
				verdict = exitInterrupted
			}
			if !a.json() {
				fmt.Fprint(a.err, scriptTrouble(entry))
			}
			return orVerdict(a.answer(entry, scriptOutput(entry)), verdict)
		}),
	}
	f := cmd.Flags()
	f.StringVarP(&code, "eval", "e", "", "Run `CODE` and end.")
	f.StringVar(&session, "session", "", "Use the console `NAME`, new or not. "+
		"By default the prompt resumes the newest, and a script gets a new one.")
	f.StringVar(&requestID, "request-id", "",
		"Name the request `ID`, so that repeating the command never runs the script twice.")
	a.formatFlag(f)
	return cmd
}

// script runs a script to its end. When ctx ends, it cancels the script.
func (a *app) script(ctx context.Context, in api.ScriptInput) (api.ScriptEntry, error) {
	in.RequestID, in.DeadlineMs = client.NewRequest(in.RequestID).RequestID, new(int64)
	// Only the answer says what there is to cancel, so an interrupt waits for it.
	patient := context.WithoutCancel(ctx)
	entry, err := client.Call(patient, a.client, api.ScriptRun, in)
	if err != nil {
		return entry, err
	}
	replayed := entry.Replayed
	wait := api.ScriptReadInput{
		Session: entry.Session, Offset: entry.Offset, DeadlineMs: time.Hour.Milliseconds(), Full: true,
	}
	entry, err = client.Call(ctx, a.client, api.ScriptRead, wait)
	if err != nil && ctx.Err() != nil {
		cancel := api.ScriptCancelInput{Session: wait.Session, Offset: wait.Offset}
		entry, err = client.Call(patient, a.client, api.ScriptCancel, cancel)
	}
	entry.Replayed = replayed
	return entry, err
}

// scriptOutput is what a script printed, and then its result unless that is undefined.
func scriptOutput(entry api.ScriptEntry) string {
	var out strings.Builder
	for _, line := range entry.Console {
		out.WriteString(line + "\n")
	}
	if data := entry.Data.Clone(); data != nil && data.Indent(jsontext.WithIndent("  ")) == nil {
		out.WriteString(string(data) + "\n")
	}
	return out.String()
}

// scriptTrouble says what went wrong with a script, if anything did.
func scriptTrouble(entry api.ScriptEntry) string {
	var out strings.Builder
	if entry.ConsoleCut {
		out.WriteString(text.Dim.Of("It printed more than is kept.") + "\n")
	}
	switch failure := entry.Error; {
	case entry.Status == api.ScriptCancelled:
		out.WriteString("Cancelled. What the script had done stays done.\n")
	case entry.Status == api.ScriptLost:
		out.WriteString(text.Red.Of("Lost:") + " the service ended while the script ran. " +
			"It will not run again by itself.\n")
	case failure == nil:
	case failure.Kind == api.ScriptTypeError:
		out.WriteString(text.Red.Of("Type error: nothing ran.") + "\n")
		for _, d := range failure.Diagnostics {
			fmt.Fprintf(&out, "  %s %s\n", text.Dim.Of(fmt.Sprintf("%d:%d", d.Line, d.Column)), d.Message)
		}
	default:
		heading := "Failed"
		if failure.Line > 0 {
			heading += fmt.Sprintf(" on line %d", failure.Line)
		}
		fmt.Fprintf(&out, "%s %s\n", text.Red.Of(heading+":"), text.Join(": ", failure.Code, failure.Message))
	}
	return out.String()
}
