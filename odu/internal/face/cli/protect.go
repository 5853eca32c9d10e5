package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

func (a *app) protectCommand() *cobra.Command {
	var in api.ProtectInput
	cmd := &cobra.Command{
		Use:     "protect",
		GroupID: groupPipeline,
		Short:   "Make a GitHub branch require the pipeline's statuses.",
		Long:    "It edits a ruleset of that branch alone, and keeps other tools' required checks. Direct pushes end.",
		Example: examples("odu protect --create --plan", "odu protect --create --branch main --platform x86_64-linux"),
		RunE: a.private(func(ctx context.Context) error {
			in.Checkout = a.dir
			out, err := api.ProtectApply.Call(ctx, a.client, in)
			if err != nil {
				return err
			}
			if out.Note != "" {
				a.note(out.Note)
			}
			if in.DryRun {
				return a.answer(out, contextLines("", out.Contexts))
			}
			return a.answer(out, describeProtection(out, in.Plan))
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&in.DryRun, "dry-run", false, "Only print the contexts, one a line; GitHub is not called.")
	f.BoolVar(&in.Plan, "plan", false, "Read the rulesets and print what would change, but change nothing.")
	f.StringVar(&in.Branch, "branch", "", "The `BRANCH`; by default the repository's default branch.")
	f.StringArrayVar(&in.Platforms, "platform", nil, "Require this `PLATFORM`; by default the full scope. Repeatable.")
	rootFlag(f, &in.Root)
	f.BoolVar(&in.Create, "create", false, "Make a ruleset if the branch has none.")
	f.BoolVar(&in.Exact, "exact", false, "Also remove other tools' and other platforms' required checks.")
	a.formatFlag(f)
	return cmd
}

func contextLines(mark string, contexts []string) string {
	var b strings.Builder
	for _, name := range contexts {
		b.WriteString(mark + text.Inline(name) + "\n")
	}
	return b.String()
}

func describeProtection(out api.Protected, plan bool) string {
	var b strings.Builder
	b.WriteString(contextLines("added    ", out.Added))
	b.WriteString(contextLines("removed  ", out.Removed))
	b.WriteString(contextLines("kept     ", out.Kept))
	requires, end := "requires", "end"
	if plan {
		requires, end = "would require", "would end"
	}
	ruleset := "ruleset"
	if out.Created {
		ruleset = "the new ruleset"
	}
	branch := text.Inline(out.Branch)
	statuses := text.Count(len(out.Contexts), "status of Odu's", "statuses of Odu's")
	fmt.Fprintf(&b, "%s of %s %s %s, through %s %q.\n", branch, out.Repo, requires, statuses, ruleset, out.Ruleset)
	fmt.Fprintf(&b, "Direct pushes to %s %s: GitHub takes a commit there once it has passed on another branch.\n",
		branch, end)
	for _, name := range out.Elsewhere {
		fmt.Fprintf(&b,
			"The ruleset %q requires statuses of Odu's too. Remove them there: Odu leaves it as it is.\n", name)
	}
	if plan {
		b.WriteString("Nothing was changed. Leave out --plan to make it so.\n")
	}
	return b.String()
}
