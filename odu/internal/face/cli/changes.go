package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff",
		GroupID: groupRuns,
		Short:   "Print what a run's recipes changed in its workspace, as a patch.",
		Long: `The patch has the tracked files that they changed, and the new ones that git does not ignore. A pipe
gets its exact bytes, and -o json its first MiB. It exits 1 if a patch was withheld.`,
		Example: examples("odu diff", "odu diff --platform aarch64-darwin | git apply --stat"),
	}
	return a.changesCommand(cmd, a.diff)
}

func (a *app) applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "apply",
		GroupID: groupRuns,
		Short:   "Make the changes of a run's recipes in its checkout.",
		Long: `It merges them with your later edits. If any conflicts, it changes nothing and exits 1. It never
stages or commits.`,
		Example: examples("odu check fmt && odu apply"),
	}
	return a.changesCommand(cmd, a.apply)
}

// changesCommand gives cmd the flags that say whose changes work is to get.
func (a *app) changesCommand(cmd *cobra.Command, work func(context.Context, api.ChangesOf) error) *cobra.Command {
	var of api.ChangesOf
	cmd.RunE = a.connected(plainExits, func(ctx context.Context) error {
		row, err := a.resolve(ctx)
		if err != nil {
			return err
		}
		of.RunID = row.RunID
		return work(ctx, of)
	})
	f := cmd.Flags()
	f.StringVar(&of.Platform, "platform", "", "Only the changes made on this `PLATFORM`.")
	a.runFlag(f)
	a.formatFlag(f)
	return cmd
}

func (a *app) diff(ctx context.Context, of api.ChangesOf) error {
	in := api.DiffInput{ChangesOf: of, PageOf: api.PageOf{Limit: 1}}
	if a.json() {
		in.Limit = api.MaxLogPage
	}
	diff, err := client.Call(ctx, a.client, api.RunDiff, in)
	if err != nil {
		return err
	}
	verdict := exit(exitPassed)
	if diff.Withheld != "" {
		a.note("a patch was not kept: " + text.Inline(diff.Withheld))
		verdict = exitFailed
	}
	pieces := api.DiffBytes.Scan(ctx, a.client, of)
	switch {
	case a.json():
		err = a.printJSON(diff)
	case diff.Size == 0 && diff.Withheld == "":
		a.note("the run's recipes changed no file")
	case a.call.Terminal() == nil:
		err = copyPieces(a.call.Stdout, pieces)
	default:
		var patch bytes.Buffer
		if err := copyPieces(&patch, pieces); err != nil {
			return err
		}
		err = a.printf("%s", patchText(patch.String()))
	}
	return orVerdict(err, verdict)
}

func copyPieces(out io.Writer, pieces iter.Seq2[[]byte, error]) error {
	for piece, err := range pieces {
		if err != nil {
			return err
		}
		if _, err := out.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// patchText is a patch for a person to read: coloured, and without the data of binary files.
func patchText(patch string) string {
	var b strings.Builder
	inBinary := false
	for line := range strings.Lines(patch) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "diff --git "):
			inBinary = false
			line = text.Bold.Of(line)
		case inBinary || strings.HasPrefix(line, "index "):
			continue
		case line == "GIT binary patch":
			inBinary = true
			line = text.Dim.Of("(a binary file)")
		case strings.HasPrefix(line, "+"):
			line = text.Green.Of(line)
		case strings.HasPrefix(line, "-"):
			line = text.Red.Of(line)
		case strings.HasPrefix(line, "@@"):
			line = text.Dim.Of(line)
		}
		b.WriteString(line + "\n")
	}
	return b.String()
}

func (a *app) apply(ctx context.Context, of api.ChangesOf) error {
	applied, err := client.Call(ctx, a.client, api.RunApply, api.ApplyInput{ChangesOf: of})
	if err != nil {
		return err
	}
	if applied.Files == 0 {
		return a.answer(applied, "There is nothing to apply: the checkout has every change that the run made.\n")
	}
	var words strings.Builder
	count := text.Count(applied.Files, "file", "files")
	fmt.Fprintf(&words, "Changed %s in %s:\n", count, text.Inline(applied.RepoRoot))
	for _, path := range applied.Paths {
		words.WriteString("  " + text.Inline(path) + "\n")
	}
	if more := applied.Files - len(applied.Paths); more > 0 {
		fmt.Fprintf(&words, "  … and %d more\n", more)
	}
	return a.answer(applied, words.String())
}

// productRemarks says what a reader must know of the files that have come back from a run's workspaces.
func productRemarks(run api.Row) []string {
	var remarks []string
	changes := run.Changes
	if changes != nil && changes.Files > 0 {
		names := strings.Join(changes.Paths, ", ")
		if changes.Files > len(changes.Paths) {
			names += ", …"
		}
		count := text.Count(changes.Files, "file", "files")
		remarks = append(remarks, "Recipes changed "+count+" in the workspace: "+names)
	}
	if changes != nil && changes.Withheld != "" {
		remarks = append(remarks, "The patch of the recipes' changes was not kept: "+changes.Withheld)
	}
	if run.ArtifactsWithheld > 0 {
		remarks = append(remarks, text.Count(run.ArtifactsWithheld, "artifact was", "artifacts were")+" withheld.")
	}
	return remarks
}

// productSteps gives the commands that get at those files.
func (a *app) productSteps(run api.Row) [][]string {
	var steps [][]string
	if run.Changes != nil && run.Changes.Withheld == "" && run.Settled {
		steps = append(steps,
			[]string{a.about(run.RunID, "diff"), "see what the recipes changed"},
			[]string{a.about(run.RunID, "apply"), "make those changes in your checkout"})
	}
	if total := run.Artifacts + run.ArtifactsWithheld; total > 0 {
		steps = append(steps, []string{a.about(run.RunID, "artifacts"), "list " + text.Count(total, "file", "files")})
	}
	return steps
}
