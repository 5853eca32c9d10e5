package workspace

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/odu-ci/odu/odu/api"
)

// declaration is a submodule's entry in .gitmodules.
type declaration struct {
	name     string
	optional bool // update = none
}

// submodules reads commit's .gitmodules, by path.
func (m *mirror) submodules(ctx context.Context, commit string) map[string]declaration {
	out, _ := m.git().run(ctx, "", "config", "-z", "--list", "--blob", commit+":.gitmodules") // it fails when there is none
	settings := map[string]string{}
	for _, record := range records(out) {
		key, value, _ := strings.Cut(record, "\n")
		settings[strings.TrimPrefix(key, "submodule.")] = value
	}
	declared := map[string]declaration{}
	for key, value := range settings {
		if name, ok := strings.CutSuffix(key, ".path"); ok {
			declared[filepath.Clean(value)] = declaration{name, settings[name+".update"] == "none"}
		}
	}
	return declared
}

// submodule opens the user's copy of a submodule: the one checked out at dir,
// else the one that git keeps under its name, which also serves a linked
// worktree that never initialised it. Without either it gives os.ErrNotExist.
func (s *source) submodule(ctx context.Context, dir, name string) (*source, error) {
	top := filepath.Join(s.git.dir, dir)
	if exists(filepath.Join(top, ".git")) {
		return openSource(ctx, usersGit(s.git.env, top))
	}
	for _, parent := range []string{s.gitDir, s.common} {
		if gitDir := filepath.Join(parent, "modules", name); filepath.IsLocal(name) && exists(filepath.Join(gitDir, "HEAD")) {
			// Its own work tree setting may name a folder that is gone.
			return openSource(ctx, usersGit(s.git.env, gitDir).withEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+gitDir))
		}
	}
	return nil, os.ErrNotExist
}

// lacks reports whether commit is neither in the mirror nor in src.
func (m *mirror) lacks(ctx context.Context, src *source, commit string) bool {
	_, err := src.borrow(m.git()).line(ctx, "cat-file", "-e", commit)
	return err != nil && ctx.Err() == nil
}

func missingSubmodule(dir, commit string) error {
	return api.Refuse(api.CheckoutRefused, "submodule %s needs commit %.7s, which this checkout does not have. Odu takes submodules from your checkout, so fetch them first", dir, commit).
		Suggest("git", "submodule", "update", "--init", "--recursive")
}
