package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/cli/completion"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/surfacecli"
)

// completionTime bounds how long a Tab can hold the prompt.
const completionTime = 10 * time.Second

func completionCommand() *cobra.Command {
	cmd := completion.Command()
	cmd.GroupID = groupSetup
	cmd.Example = examples("source <(odu completion bash)", "odu completion fish | source")
	return cmd
}

// completeFlags completes the values of the flags that several commands have. Once
// cmd has all its arguments, nothing but flags is completed.
func (a *app) completeFlags(cmd *cobra.Command) {
	completion.StopAtLastArgument(cmd)
	for name, complete := range map[string]cobra.CompletionFunc{
		"run":      a.completer(a.runCandidates),
		"platform": a.completer(a.platformCandidates),
		"root":     a.completer(a.recipeCandidates),
		"output":   surfacecli.OneOf("text", "json"),
		"progress": surfacecli.OneOf(progressModes()...),
	} {
		if cmd.Flags().Lookup(name) != nil {
			_ = cmd.RegisterFlagCompletionFunc(name, complete) // fails only if the command has its own
		}
	}
}

// completer connects for list. A Tab has nowhere to report an error, so it offers nothing.
func (a *app) completer(list func(ctx context.Context, prefix string) []completion.Candidate) cobra.CompletionFunc {
	return completion.Func(func(cmd *cobra.Command, args []string, prefix string) []completion.Candidate {
		ctx, stop := context.WithTimeout(cmd.Context(), completionTime)
		defer stop()
		a.begin(cmd, args)
		hangUp, err := a.connect(ctx)
		if err != nil {
			return nil
		}
		defer hangUp()
		return list(ctx, prefix)
	})
}

func (a *app) pipelineToComplete(ctx context.Context) api.Pipeline {
	root, _ := a.call.Flags.GetString("root")
	p, _ := api.PipelineRead.Call(ctx, a.client, api.PipelineInput{Checkout: a.dir, Root: root})
	return p
}

func (a *app) recipeCandidates(ctx context.Context, prefix string) (list []completion.Candidate) {
	p := a.pipelineToComplete(ctx)
	if name, _ := api.SplitNodeID(prefix); strings.Contains(prefix, "@") {
		for _, platform := range p.Platforms {
			list = append(list, completion.Candidate{Value: api.NodeID(name, platform)})
		}
		return list
	}
	for _, task := range p.Tasks {
		list = append(list, completion.Candidate{Value: task.ID})
	}
	return list
}

func (a *app) platformCandidates(ctx context.Context, _ string) (list []completion.Candidate) {
	for _, platform := range a.pipelineToComplete(ctx).Platforms {
		list = append(list, completion.Candidate{Value: platform})
	}
	return list
}

func (a *app) nodeCandidates(ctx context.Context, prefix string) (list []completion.Candidate) {
	v, err := a.readView(ctx)
	if err != nil {
		return nil
	}
	if strings.HasPrefix(prefix, "@") {
		for _, platform := range v.Run.Scope.Platforms {
			list = append(list, completion.Candidate{Value: "@" + platform})
		}
		return list
	}
	for i, name := range nodeNames(v) {
		if strings.Contains(prefix, "@") {
			name = v.Nodes[i].ID
		}
		list = append(list, completion.Candidate{Value: name, Doc: string(v.Nodes[i].Status)})
	}
	return list
}

func (a *app) runCandidates(ctx context.Context, _ string) []completion.Candidate {
	list := []completion.Candidate{{Value: client.Latest, Doc: "this checkout's newest run"}}
	runs, _ := api.RunList.Call(ctx, a.client, api.ListInput{Checkout: a.dir})
	for _, row := range runs.Rows {
		word, _ := text.Standing(row, client.ResultOf(row, false))
		list = append(list, completion.Candidate{Value: row.RunID, Doc: text.Title(row) + " " + word})
	}
	return list
}
