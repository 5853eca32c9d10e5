package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/prepush"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/odu/internal/sys/locate"
	"github.com/odu-ci/odu/surfacecli"
)

func (a *app) hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "hook",
		GroupID: groupSetup,
		Short:   "Test each commit before git pushes it.",
		Example: examples("odu hook install"),
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "install",
		Short: "Make git's pre-push hook test this pipeline.",
		Long: `It honours core.hooksPath. A hook that is someone else's is left as it is: the command prints
the line to add to it, and exits 1.`,
		Example: examples("odu hook install", "odu -C web hook install"),
		RunE:    a.withHook(a.installHook),
	}, &cobra.Command{
		Use:     "uninstall",
		Short:   "Take this pipeline out of git's pre-push hook.",
		Example: examples("odu hook uninstall"),
		RunE:    a.withHook(a.uninstallHook),
	}, &cobra.Command{
		Use:   "pre-push [REMOTE [URL]]",
		Short: "Test the commits that git names on standard input; the hook calls this.",
		Long: `It tests each commit that is about to become a ref's tip, and stops at the first failure. A commit
is skipped if this pipeline's newest strict, full run of it passed. It exits as odu run does.`,
		Example:     examples(`odu hook pre-push "$@" || exit`),
		Args:        surfacecli.Between(0, 2),
		Annotations: surfacecli.UsageExit(exitRefused),
		RunE:        a.runPrePush,
	})
	return cmd
}

func (a *app) withHook(work func(prepush.Hook) error) runFunc {
	return a.local(plainExits, func(ctx context.Context) error {
		if err := a.findDir(); err != nil {
			return err
		}
		hook, err := prepush.Find(ctx, a.env, a.dir)
		if err != nil {
			return err
		}
		return work(hook)
	})
}

func (a *app) installHook(hook prepush.Hook) error {
	if !hook.HasJustfile {
		return fmt.Errorf("there is no justfile in %s or above it in the repository", a.dir)
	}
	err := hook.Install()
	switch {
	case errors.Is(err, prepush.ErrForeign) && hook.Mentioned():
		return a.printf("%s already calls %s.\n", hook.Path, hook.Command)
	case errors.Is(err, prepush.ErrForeign):
		a.note(hook.Path + " is not Odu's, so it is left as it is. Add this line to it. The line reads\n" +
			"  the hook's standard input, so if another command there does too, give each a copy.")
		return orVerdict(a.printf("%s\n", hook.Call()), exitFailed)
	case err != nil:
		return fmt.Errorf("cannot write the hook: %w", err)
	}
	if _, err := a.env.LookPath("odu"); err != nil {
		a.note("odu is not on PATH, and the hook stops every push until it is")
	}
	return a.printf("Installed %s. git push now tests each commit first.\n", hook.Path)
}

func (a *app) uninstallHook(hook prepush.Hook) error {
	removed, err := hook.Uninstall()
	switch {
	case errors.Is(err, prepush.ErrForeign) && hook.Mentioned():
		return fmt.Errorf("%s is not Odu's, so it is left as it is; remove its line with `%s` yourself",
			hook.Path, hook.Command)
	case err != nil && !errors.Is(err, prepush.ErrForeign):
		return fmt.Errorf("cannot change the hook: %w", err)
	case !removed:
		return a.printf("No hook of Odu's tests this pipeline.\n")
	}
	return a.printf("Uninstalled. git push no longer tests this pipeline.\n")
}

// runPrePush lets -C name a folder that the working tree lacks, as it does on a branch from before the folder.
func (a *app) runPrePush(cmd *cobra.Command, args []string) error {
	dir, _ := filepath.Abs(a.directory) // findDir reports a failure
	existing, absent := locate.Existing(dir)
	if absent != "" {
		a.directory = existing
	}
	return a.connected(ciExits, func(ctx context.Context) error { return a.prePush(ctx, absent) })(cmd, args)
}

func (a *app) prePush(ctx context.Context, absent string) error {
	if isTerminal(a.call.Stdin) {
		return usagef("git calls this command, with the refs on standard input; odu run --ref REV tests a commit")
	}
	input, err := io.ReadAll(a.call.Stdin)
	if err != nil {
		return err
	}
	if len(input) == 0 { // as when nothing is to be pushed, or an earlier command of the hook has read it
		a.note("standard input names no commit, so nothing is tested")
	}
	tips, err := prepush.Tips(ctx, a.env, a.dir, string(input))
	if err != nil {
		return err
	}
	var passed []api.Row
	for _, tip := range tips {
		run, err := a.testTip(ctx, tip, absent)
		if err != nil {
			a.note(fmt.Sprintf("the push is stopped, since %s has not passed; git push --no-verify skips the test",
				api.ShortSHA(tip.SHA)))
			return err
		}
		passed = append(passed, run)
	}
	for _, run := range passed {
		a.reportAfterPush(ctx, run)
	}
	return nil
}

// testTip gives the run that passed the commit, which may be an earlier one.
func (a *app) testTip(ctx context.Context, tip prepush.Tip, absent string) (api.Row, error) {
	folder, err := tip.Folder(ctx, a.env, a.dir, absent)
	if err != nil {
		return api.Row{}, err
	}
	proof, err := a.earlierPass(ctx, tip, folder)
	if err != nil {
		return api.Row{}, err
	}
	if proof != nil {
		return *proof, a.printf("%s %s already.\n", text.Bold.Of(text.Title(*proof)), text.Green.Of("passed"))
	}
	started, err := a.start(ctx, api.StartInput{Checkout: folder, Ref: tip.Ref, ExpectedSHA: tip.SHA, FailFast: true})
	if err != nil {
		return api.Row{}, err
	}
	w := watcher{app: a, runID: started.RunID, url: started.URL, owner: true, mode: "plain", beforePush: true}
	if err := w.watch(ctx); !errors.Is(err, exit(exitPassed)) {
		return api.Row{}, err
	}
	return w.view.Run, nil
}

func (a *app) earlierPass(ctx context.Context, tip prepush.Tip, folder string) (*api.Row, error) {
	runs, _, err := client.Rows(ctx, a.client, api.ListInput{Checkout: locate.CheckoutRoot(a.dir), SHA: tip.SHA}, 0)
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	// Which justfile this folder leads to is for the commit to say, not the working tree.
	pipeline, err := client.Call(ctx, a.client, api.PipelineRead, api.PipelineInput{Checkout: folder, Ref: tip.SHA})
	if err != nil {
		return nil, err
	}
	return prepush.Proof(runs, pipeline), nil
}

// reportAfterPush has the service post a run's statuses once GitHub has the commit.
// They are no reason to stop a push.
func (a *app) reportAfterPush(ctx context.Context, run api.Row) {
	if run.ReportingDebt == 0 {
		return
	}
	in := api.ReportInput{RunID: run.RunID, Request: client.NewRequest(""), AfterPush: true}
	_, err := client.Call(ctx, a.client, api.RunReport, in)
	if err != nil || a.noService {
		report := a.again([]string{"odu", "report", "--run", run.RunID})
		a.note("after the push, post the statuses: " + text.Bold.Of(report))
	}
}
