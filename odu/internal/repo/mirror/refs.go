package mirror

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/repo/git"
)

// EachRef yields the value and the name of each ref in a module's Refs or SymbolicRefs.
func EachRef(refs []byte) iter.Seq2[string, string] {
	return func(yield func(value, name string) bool) {
		for line := range strings.Lines(string(refs)) {
			value, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
			if !yield(value, name) {
				return
			}
		}
	}
}

func filterRefs(refs []byte, keep func(value, name string) bool) []byte {
	var kept []byte
	for value, name := range EachRef(refs) {
		if keep(value, name) {
			kept = append(kept, value+" "+name+"\n"...)
		}
	}
	return kept
}

// forHost cuts mod down to what another machine may have: the current branch,
// the default branch, the remotes' refs, and the tags of their commits. Any
// other ref may lead to work that the user has shown to nobody.
func (m *mirror) forHost(ctx context.Context, mod Module) (Module, error) {
	branches := []string{"refs/heads/" + string(mod.Branch), mod.defaultBranch()}
	isShared := func(name string) bool {
		return strings.HasPrefix(name, "refs/remotes/") || slices.Contains(branches, name)
	}
	shared := []string{mod.Commit}
	var tags []string
	for oid, name := range EachRef(mod.Refs) {
		if isShared(name) {
			shared = append(shared, oid)
		} else if strings.HasPrefix(name, "refs/tags/") {
			tags = append(tags, oid)
		}
	}
	sharedTags, err := m.reachableTags(ctx, mod, tags, shared)
	if err != nil {
		return Module{}, err
	}
	kept := map[string]bool{}
	mod.Refs = filterRefs(mod.Refs, func(oid, name string) bool {
		kept[name] = isShared(name) || strings.HasPrefix(name, "refs/tags/") && sharedTags[oid]
		return kept[name]
	})
	mod.SymbolicRefs = filterRefs(mod.SymbolicRefs, func(target, _ string) bool { return kept[target] })
	mod.Config = slices.DeleteFunc(slices.Clone(mod.Config), func(setting git.Setting) bool {
		section, branch, _ := setting.Parts()
		return section == "branch" && branch != "" && !kept["refs/heads/"+branch]
	})
	return mod, nil
}

// defaultBranch is the full name of the local branch that work is merged into, or "".
func (mod Module) defaultBranch() string {
	for _, branch := range mod.defaultNames() {
		if strings.Contains(string(mod.Refs), " refs/heads/"+branch+"\n") {
			return "refs/heads/" + branch
		}
	}
	return ""
}

// defaultNames lists what the default branch may be called, the likeliest first.
// A remote's HEAD names it. Without one, it goes by git's usual names.
func (mod Module) defaultNames() []string {
	var candidates []string
	for target, name := range EachRef(mod.SymbolicRefs) {
		remote, isHead := strings.CutSuffix(name, "/HEAD")
		branch, inRemote := strings.CutPrefix(target, remote+"/")
		if isHead && inRemote && (remote == "refs/remotes/origin" || len(candidates) == 0) {
			candidates = []string{branch}
		}
	}
	if len(candidates) == 0 {
		candidates = []string{mod.Config.Get("init.defaultbranch"), "main", "master", "trunk"}
	}
	return candidates
}

// reachableTags picks the tags whose commits are in the history of the revisions in from.
func (m *mirror) reachableTags(ctx context.Context, mod Module, tags, from []string) (map[string]bool, error) {
	if len(tags) == 0 {
		return nil, nil
	}
	g, cleanUp, err := m.withShallow(m.git(), mod.Shallow)
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	out, err := g.Run(ctx, revisionRange(tags, from), "rev-list", "--stdin")
	if err != nil {
		return nil, err
	}
	unreachable := map[string]bool{}
	for _, commit := range git.Lines(out) {
		unreachable[commit] = true
	}
	out, err = g.Run(ctx, strings.Join(tags, "^{}\n")+"^{}\n", "cat-file", "--batch-check=%(objectname) %(objecttype)")
	if err != nil {
		return nil, err
	}
	reachable := map[string]bool{}
	for i, line := range git.Lines(out) {
		commit, isCommit := strings.CutSuffix(line, " commit")
		reachable[tags[i]] = isCommit && !unreachable[commit]
	}
	return reachable, nil
}
