package justfile

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// A variable that depends on the node, as on ODU_SHARD_INDEX, cannot have one value for the lane. The nodes that
// see it evaluate it when they start. This file finds such variables: by their text, and failing that by a trial.

// findPerNode marks the variables that mention one of the node's environment variables.
func (l *Loaded) findPerNode(vs *variables) {
	names := slices.Concat(pipeline.NodeVariables, namesPerNode(l.DotenvFiles()))
	for _, v := range vs.all {
		// The source shows an x"…" string before its expansion, and the dump shows the functions that are called.
		texts := slices.Concat(v.uses.Texts, l.sources.assignments(v.module, v.name))
		if v.uses.RunsCommand() {
			texts = append(texts, scriptsNamed(v)...)
		}
		v.perNode = pipeline.Uses{Texts: texts}.Mentions(names)
		v.inheritPerNode()
		if v.perNode && v.exported() {
			names = append(names, "$"+v.name, "${"+v.name) // the commands of the modules below can read it
		}
	}
}

// inheritPerNode completes what is known of v, once that is done for the variables that it reads.
func (v *variable) inheritPerNode() {
	for _, read := range v.reads {
		v.perNode = v.perNode || read.perNode
		v.onlyInNode = v.onlyInNode || read.onlyInNode
	}
	v.onlyInNode = v.onlyInNode || v.perNode && !v.constant && !v.uses.Harmless()
}

// leaveUnseenToLane has the set-up evaluate the commands that no recipe sees, since they must still be able to fail.
func (vs *variables) leaveUnseenToLane() {
	seen := vs.perNodeSeenBy(vs.recipes)
	for _, v := range vs.all {
		if v.changing && !slices.Contains(seen, v) {
			v.perNode, v.onlyInNode = false, false
		}
	}
}

// perNodeSeenBy lists the variables that the recipes see and that depend on their node.
func (vs *variables) perNodeSeenBy(recipes []*pipeline.Recipe) []*variable {
	if !slices.ContainsFunc(vs.all, func(v *variable) bool { return v.perNode }) {
		return nil
	}
	return slices.DeleteFunc(vs.seenBy(recipes), func(v *variable) bool { return !v.perNode })
}

var dotenvLine = regexp.MustCompile(`(?m)^\s*(?:export\s+)?([\w.]+)\s*=(.*\$.*)$`)

// namesPerNode lists the variables of dotenv files that are made from one of the node's.
func namesPerNode(files []string) []string {
	var names []string
	for _, path := range files {
		if !isRegular(path) {
			continue
		}
		text, _ := os.ReadFile(path) // the Runner reports a file that cannot be read
		for _, line := range dotenvLine.FindAllStringSubmatch(string(text), -1) {
			if (pipeline.Uses{Texts: line[2:]}).Mentions(slices.Concat(pipeline.NodeVariables, names)) {
				names = append(names, line[1])
			}
		}
	}
	return names
}

var pathWord = regexp.MustCompile(`[\w./+-]+`)

// scriptsNamed gives the text of the project's files that v's commands name, as `./part.sh` does.
func scriptsNamed(v *variable) []string {
	const largest = 256 << 10
	dir := workingDirectory(v.module)
	var scripts []string
	for _, word := range pathWord.FindAllString(strings.Join(v.uses.Texts, " "), -1) {
		path := filepath.Join(dir, word)
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > largest || filepath.Ext(path) == ".md" {
			continue
		}
		text, _ := os.ReadFile(path) // the command cannot run what we cannot read
		scripts = append(scripts, string(text))
	}
	return scripts
}

// findPerShard looks for a command that reads the shard's number where its text does not show it, such as
// `npm run part`. With the lane's value, every shard would run the same part, and the run could pass untested.
func (r *Runner) findPerShard(ctx context.Context) {
	var sharded []*pipeline.Recipe
	most := 0
	for _, t := range r.Graph.Tasks {
		if t.Shards > 0 {
			sharded = append(sharded, r.recipesOf(t)...)
			most = max(most, t.Shards)
		}
	}
	suspects := slices.DeleteFunc(r.vars.seenBy(sharded), func(v *variable) bool {
		return v.pinned == "" || !v.uses.RunsCommand()
	})
	if len(suspects) == 0 || !r.projectMentionsShards(ctx, suspects) {
		return
	}
	for _, v := range suspects {
		differs := func(shard []string) bool { return !r.staysTheSame(ctx, v, shard...) }
		// A value that differs from the lane's even without a shard is just random, or the time.
		if slices.ContainsFunc(trialShards(most), differs) && r.staysTheSame(ctx, v) {
			v.perNode = true
		}
	}
	for _, v := range r.vars.all {
		v.inheritPerNode()
		if v.perNode {
			v.pinned = ""
		}
	}
}

// trialShards gives the environments of the shards that a command is tried as: the first few, and the last.
func trialShards(total int) [][]string {
	const few = 8
	var shards [][]string
	for index := total - 1; index >= 0; index = min(index, few) - 1 {
		shards = append(shards, []string{
			"ODU_SHARD_INDEX=" + strconv.Itoa(index), "ODU_SHARD_TOTAL=" + strconv.Itoa(total),
		})
	}
	return shards
}

// projectMentionsShards spares the commands a second run where nothing that they could start reads a shard's number.
func (r *Runner) projectMentionsShards(ctx context.Context, suspects []*variable) bool {
	if slices.ContainsFunc(suspects, callsJust) {
		return true
	}
	args := []string{"grep", "--quiet", "--fixed-strings", "ODU_SHARD_", "--", ":/", ":(top,exclude)*.md"}
	for _, m := range r.top.All() {
		for _, f := range r.sources.modules[m] {
			if strings.HasPrefix(f.path, ceiling(filepath.Dir(r.Path))+"/") {
				args = append(args, ":(exclude,literal)"+f.path)
			}
		}
	}
	cmd := r.just.Env.Command(ctx, "git", args...)
	cmd.Dir = r.just.Dir
	exit, failed := errors.AsType[*exec.ExitError](cmd.Run())
	return !failed || exit.ExitCode() != 1 // only 1 means that there is no match
}

func callsJust(v *variable) bool {
	words := pathWord.FindAllString(strings.Join(v.uses.Texts, " "), -1)
	return slices.Contains(words, "just") || slices.Contains(v.uses.Functions, "just_executable")
}

// staysTheSame evaluates the pinned variable v again, with env added, and compares.
func (r *Runner) staysTheSame(ctx context.Context, v *variable, env ...string) bool {
	pinned := v.pinned
	v.pinned = ""
	defer func() { v.pinned = pinned }()
	values, err := r.probe(ctx, []*variable{v}, []*variable{v}, env)
	return err == nil && slices.Equal(values[v], v.value)
}
