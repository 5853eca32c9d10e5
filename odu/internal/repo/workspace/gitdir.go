package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/repo/mirror"
)

// writeGitDir makes the .git of one module anew, which is cheaper and surer
// than undoing what recipes did to the last one. Objects stay in the mirror.
func (w *Workspace) writeGitDir(mod mirror.Module) error {
	files := map[string]string{
		"HEAD":                    mod.Commit + "\n",
		"config":                  w.config(mod).File(),
		"info/exclude":            string(mod.Excludes),
		"objects/info/alternates": w.store.Objects(w.content) + "\n",
		"packed-refs":             string(mod.Refs),
		"shallow":                 mod.Shallow,
	}
	for target, name := range mirror.EachRef(mod.SymbolicRefs) {
		files[name] = "ref: " + target + "\n"
	}
	if len(mod.Branch) > 0 {
		// A ref's own file wins over its line in packed-refs.
		branch := "refs/heads/" + string(mod.Branch)
		files["HEAD"] = "ref: " + branch + "\n"
		files[branch] = mod.Commit + "\n"
	}
	if len(mod.LFS) > 0 {
		files["odu-lfs"] = lfsFilter
	}
	return writeFiles(filepath.Join(w.Dir, mod.Path, ".git"), files)
}

// writeFiles lays out a git folder with those of these files that are not empty.
func writeFiles(gitDir string, files map[string]string) error {
	for _, dir := range []string{"refs", "hooks", "info"} {
		if err := os.MkdirAll(filepath.Join(gitDir, dir), 0o777); err != nil {
			return err
		}
	}
	for name, text := range files {
		if text == "" {
			continue
		}
		path := filepath.Join(gitDir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// noPush is a bad value for settings that only a push reads. Git stops with these words before it connects, also if
// -c gives the setting another value. A hook could be skipped, and a false push URL would not cover other URLs.
const noPush = "Odu does not let a snapshot push, since that could publish uncommitted edits; commit, and use odu run"

func (w *Workspace) config(mod mirror.Module) git.Config {
	config := slices.Concat(git.FormatConfig(w.manifest.Format), git.Config{
		{Name: "core.bare", Value: "false"},
		{Name: "core.logallrefupdates", Value: "true"},
		{Name: "core.precomposeunicode", Value: "true"},
	}, mod.Config)
	set := func(name, value string) { config = append(config, git.Setting{Name: name, Value: value}) }
	if mod.Partial && mod.Origin != "" {
		set("remote.origin.promisor", "true")
		set("remote.origin.partialclonefilter", "blob:none")
	}
	for _, name := range slices.Sorted(maps.Keys(mod.Submodules)) {
		set("submodule."+name+".active", "true")
		set("submodule."+name+".url", mod.Submodules[name])
	}
	if w.manifest.Snapshot {
		set("push.useforceifincludes", noPush)
		set("push.gpgsign", noPush) // for `git send-pack`
	}
	if len(mod.LFS) == 0 {
		return config
	}
	if _, err := w.env.LookPath("git-lfs"); err != nil {
		set("filter.lfs.clean", lfsClean)
		return config
	}
	// It finds the mirror's files through the alternates.
	set("filter.lfs.clean", "git-lfs clean -- %f")
	set("filter.lfs.smudge", "git-lfs smudge -- %f")
	return config
}
