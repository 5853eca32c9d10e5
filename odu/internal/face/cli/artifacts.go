package cli

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/surfacecli"
)

func (a *app) artifactsCommand() *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:     "artifacts [NODE]",
		GroupID: groupRuns,
		Short:   "List the files that a run kept with odu:artifact, or copy them out.",
		Long: `--to puts each file at its path from the justfile's folder, replacing what is there. Where nodes have
different files of one path, each goes under a folder with its node's id. It exits 1 if any was withheld.`,
		Example:           examples("odu artifacts", "odu artifacts build --to out"),
		Args:              surfacecli.Between(0, 1),
		ValidArgsFunction: a.completer(a.nodeCandidates),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			if to == "" && a.call.Flags.Changed("to") {
				return usagef("--to is empty: name a folder")
			}
			all, err := a.listArtifacts(ctx)
			if err != nil {
				return err
			}
			if to != "" {
				return a.copyArtifacts(ctx, all, to)
			}
			return a.answer(all, artifactsText(all))
		}),
	}
	f := cmd.Flags()
	f.StringVar(&to, "to", "", "Copy them into `DIR`.")
	a.runFlag(f)
	a.formatFlag(f)
	return cmd
}

func (a *app) listArtifacts(ctx context.Context) ([]api.Artifact, error) {
	v, err := a.readView(ctx)
	if err != nil {
		return nil, err
	}
	in := api.ArtifactsInput{RunID: v.Run.RunID, Limit: api.MaxArtifacts}
	if len(a.call.Args) > 0 {
		in.Selector = a.call.Args[0]
		if _, err := namedWithShards(v, in.Selector); err != nil {
			return nil, err
		}
	}
	if v.Run.State.Live() {
		a.note("the run is live, so more may come")
	}
	var all []api.Artifact
	for {
		page, err := client.Call(ctx, a.client, api.ArtifactList, in)
		all = append(all, page.Artifacts...)
		if err != nil || page.Next == nil {
			return all, err
		}
		in.After = *page.Next
	}
}

const noArtifacts = `That run kept no artifacts. A recipe keeps its files with [metadata("odu:artifact=GLOB")].` + "\n"

func artifactsText(all []api.Artifact) string {
	if len(all) == 0 {
		return noArtifacts
	}
	var rows [][]string
	for _, file := range all {
		detail := humanize.Bytes(uint64(file.Bytes))
		if file.Withheld != "" {
			detail = text.Yellow.Of("withheld: " + text.Inline(file.Withheld))
		}
		rows = append(rows, []string{text.Inline(file.Node), text.Inline(file.Path), detail})
	}
	return table(rows)
}

// copiedArtifact is an artifact, and where it was put unless it was withheld.
type copiedArtifact struct {
	api.Artifact
	To string `json:"to,omitzero"`
}

// copiesAtOnce keeps many small files from each waiting for the service in turn.
const copiesAtOnce = 8

func (a *app) copyArtifacts(ctx context.Context, all []api.Artifact, dir string) error {
	if len(all) == 0 {
		return a.answer(all, noArtifacts)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var answers []copiedArtifact
	var words strings.Builder
	verdict := exit(exitPassed)
	written := map[string]bool{}
	copies, ctx := errgroup.WithContext(ctx)
	copies.SetLimit(copiesAtOnce)
	for i, target := range targets(all) {
		file := all[i]
		if file.Withheld != "" {
			a.note(text.Inline(fmt.Sprintf("%s of %s was withheld: %s", file.Path, file.Node, file.Withheld)))
			answers = append(answers, copiedArtifact{Artifact: file})
			verdict = exitFailed
			continue
		}
		answers = append(answers, copiedArtifact{Artifact: file, To: filepath.Join(dir, target)})
		if written[target] {
			continue
		}
		copies.Go(func() error {
			if err := a.copyArtifact(ctx, file, root, target); err != nil {
				return fmt.Errorf("copying %s into %s: %w", file.Path, dir, err)
			}
			return nil
		})
		written[target] = true
		words.WriteString(text.Inline(filepath.Join(dir, target)) + "\n")
	}
	if err := copies.Wait(); err != nil {
		return err
	}
	return orVerdict(a.answer(answers, words.String()), verdict)
}

// targets gives each artifact's path in the folder of --to.
func targets(all []api.Artifact) []string {
	contents := map[string]string{}
	contested := map[string]bool{}
	for _, file := range all {
		if file.Withheld != "" {
			continue
		}
		known, seen := contents[file.Path]
		contested[file.Path] = contested[file.Path] || seen && known != file.SHA256
		contents[file.Path] = file.SHA256
	}
	paths := make([]string, len(all))
	for i, file := range all {
		paths[i] = file.Path
		if contested[file.Path] {
			paths[i] = filepath.Join(strings.ReplaceAll(file.Node, "/", "%2F"), file.Path)
		}
	}
	return paths
}

// copyArtifact replaces target whole or not at all. No link leads it out of root.
func (a *app) copyArtifact(ctx context.Context, file api.Artifact, root *os.Root, target string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := root.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	mode := os.FileMode(0o666)
	if file.Executable {
		mode = 0o777
	}
	temp := filepath.Join(filepath.Dir(target), ".odu-"+rand.Text())
	out, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer root.Remove(temp) //nolint:errcheck // it is gone after the rename
	sum := sha256.New()
	err = copyPieces(io.MultiWriter(out, sum), api.ArtifactBytes.Scan(ctx, a.client, api.ArtifactKey{Key: file.Key}))
	if err := errors.Join(err, out.Close()); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != file.SHA256 {
		return errors.New("the stored copy is damaged; run the recipe again")
	}
	return root.Rename(temp, target)
}
