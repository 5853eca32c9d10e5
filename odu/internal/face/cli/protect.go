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
		Long:    "It edits the branch's ruleset, and keeps other tools' required checks.",
		Example: examples("odu protect --dry-run", "odu protect --create --branch main --platform x86_64-linux"),
		RunE: a.private(func(ctx context.Context) error {
			in.Checkout = a.dir
			out, err := api.ProtectApply.Call(ctx, a.client, in)
			if err != nil {
				return err
			}
			if out.Note != "" {
				a.note(out.Note)
			}
			var b strings.Builder
			list := func(mark string, contexts []string) {
				for _, name := range contexts {
					b.WriteString(mark + text.Inline(name) + "\n")
				}
			}
			if in.DryRun {
				list("", out.Contexts)
				return a.answer(out, b.String())
			}
			list("added    ", out.Added)
			list("removed  ", out.Removed)
			list("kept     ", out.Kept)
			ruleset := "ruleset"
			if out.Created {
				ruleset = "the new ruleset"
			}
			fmt.Fprintf(&b, "%s of %s requires %s, through %s %q.\n", out.Branch, out.Repo,
				text.Count(len(out.Contexts), "status of Odu's", "statuses of Odu's"), ruleset, out.Ruleset)
			return a.answer(out, b.String())
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&in.DryRun, "dry-run", false, "Only print the contexts, one a line; GitHub is not called.")
	f.StringVar(&in.Branch, "branch", "", "The `BRANCH`; by default the repository's default branch.")
	f.StringArrayVar(&in.Platforms, "platform", nil, "Require this `PLATFORM`; by default the full scope. Repeatable.")
	rootFlag(f, &in.Root)
	f.BoolVar(&in.Create, "create", false, "Make a ruleset if the branch has none.")
	f.BoolVar(&in.Exact, "exact", false, "Also remove other tools' and other platforms' required checks.")
	a.formatFlag(f)
	return cmd
}
