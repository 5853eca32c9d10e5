package prepush

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// A Tip is a commit that a push is about to make the tip of a ref.
type Tip struct {
	SHA string
	// Ref names it in this repository: the ref that is pushed, or else the commit itself.
	Ref string
}

// Tips reads what git gives a pre-push hook on standard input. Each commit is listed
// once. Deletions and notes are left out, and so are tags of what is no commit.
func Tips(ctx context.Context, env environ.Env, dir, input string) ([]Tip, error) {
	pushed, err := parse(input)
	if err != nil || len(pushed) == 0 {
		return nil, err
	}
	var question strings.Builder
	for _, object := range pushed {
		question.WriteString(object.SHA + "^{}\n") // what a tag points at
	}
	answer, err := git(ctx, env, dir, question.String(), "cat-file", "--batch-check=%(objectname) %(objecttype)")
	if err != nil {
		return nil, err
	}
	var tips []Tip
	for i, line := range strings.Split(answer, "\n") {
		sha, kind, _ := strings.Cut(line, " ")
		if kind == "missing" {
			return nil, fmt.Errorf("this repository has no object %s", pushed[i].SHA)
		}
		listed := slices.ContainsFunc(tips, func(tip Tip) bool { return tip.SHA == sha })
		if kind == "commit" && !listed {
			tips = append(tips, Tip{SHA: sha, Ref: pushed[i].Ref})
		}
	}
	return tips, nil
}

// Folder is where the tip's pipeline starts: in the folder absent below dir, which the working tree lacks, if the
// commit has it. Otherwise it is dir, as just would look upwards.
func (t Tip) Folder(ctx context.Context, env environ.Env, dir, absent string) (string, error) {
	if absent == "" {
		return dir, nil
	}
	listed, err := git(ctx, env, dir, "", "--literal-pathspecs", "ls-tree", "-d", t.SHA, "--", absent)
	if listed == "" {
		return dir, err
	}
	return filepath.Join(dir, absent), nil
}

// parse reads lines of a local ref, its object, a remote ref and its object.
func parse(input string) ([]Tip, error) {
	var pushed []Tip
	for line := range strings.Lines(input) {
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		// The first field is what the user typed, which may hold spaces.
		if len(fields) < 4 || strings.Trim(fields[len(fields)-3], "0123456789abcdef") != "" {
			return nil, fmt.Errorf("%.200q is not a line that git gives a pre-push hook", strings.TrimSpace(line))
		}
		tip := Tip{Ref: fields[0], SHA: fields[len(fields)-3]}
		if strings.Trim(tip.SHA, "0") == "" {
			continue // a deletion
		}
		if strings.HasPrefix(fields[len(fields)-2], "refs/notes/") {
			continue // git keeps notes in commits of their own, which hold no code
		}
		if len(fields) > 4 || tip.Ref != "HEAD" && !strings.HasPrefix(tip.Ref, "refs/") {
			tip.Ref = tip.SHA
		}
		pushed = append(pushed, tip)
	}
	return pushed, nil
}

// Proof finds the run that spares a commit another: the pipeline's newest strict, full
// run of it, if that passed and no retry has failed since. runs are the commit's, newest first.
func Proof(runs []*api.Row, pipeline api.Pipeline) *api.Row {
	for _, run := range runs {
		if run.Folder != pipeline.Folder || run.Pipeline != pipeline.Name || run.Mode != api.Strict {
			continue
		}
		switch {
		case run.FullScope && run.Passed:
			return run
		case run.FullScope, run.Combined != nil && run.Combined.FullScope && !run.Combined.Passed:
			return nil
		}
	}
	return nil
}
