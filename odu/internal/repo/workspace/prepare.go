package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// Workspace is a locked folder that one lane runs in. It belongs to the
// goroutine that took it. Around the tree lie Odu's records of it:
//
//	lock       held by the lane, and by its guardian
//	owner      who used it last, and what they keep; its time is that of the last use
//	stamps     what each file looked like after the last checkout
//	index-N    git's index for module N, out of the recipes' way
//	kept/      odu:keep paths, between runs
//	copied     the odu:copy files that are in the tree now
//	scratch/   the lane's own
type Workspace struct {
	// Dir is the top of the tree.
	Dir string
	// Scratch is a private folder outside the tree, emptied when the lane ends.
	Scratch string

	home    string
	lock    *filelock.Lock
	mirror  *mirror
	key     string
	modules []module
	owner   owner
	caller  string
}

type owner struct {
	Checkout string   `json:"checkout"`
	Keep     []string `json:"keep,omitzero"` // globs from the top of the tree
	// InTree says that the kept paths are in the tree, rather than set aside.
	InTree bool `json:"inTree,omitzero"`
	// Roots has the globs of each root recipe that keeps paths.
	Roots map[string][]string `json:"roots,omitzero"`
}

func (o owner) keeps() bool { return len(o.Keep)+len(o.Roots) > 0 }

func readOwner(home string) owner {
	var o owner
	data, _ := os.ReadFile(filepath.Join(home, "owner"))
	if json.Unmarshal(data, &o) != nil {
		return owner{}
	}
	return o
}

func (w *Workspace) setOwner(keep []string, inTree bool) error {
	w.owner = owner{w.caller, keep, inTree, w.owner.Roots}
	data, err := json.Marshal(w.owner)
	if err != nil {
		return err
	}
	return os.WriteFile(w.path("owner"), data, 0o600)
}

func (w *Workspace) path(name string) string { return filepath.Join(w.home, name) }

// Take locks a free workspace for c, by preference the one that checkout used
// last. It never takes one in which another checkout keeps files. Call Prepare
// before running anything in it, and Release afterwards.
func (s Store) Take(env environ.Env, c Content, checkout string) (*Workspace, error) {
	base := filepath.Join(s.Workspaces, c.Mirror)
	w := &Workspace{mirror: s.mirror(env, c), key: c.Key, caller: digest(checkout)}
	homes, _ := os.ReadDir(base) // there may be none yet
	var ours, others []string
	for _, entry := range homes {
		home := filepath.Join(base, entry.Name())
		switch o := readOwner(home); {
		case o.Checkout == w.caller && o.keeps():
			ours = slices.Insert(ours, 0, home)
		case o.Checkout == w.caller:
			ours = append(ours, home)
		default:
			others = append(others, home)
		}
	}
	candidates := append(ours, others...)
	for n := 1; ; {
		if len(candidates) > 0 {
			w.home, candidates = candidates[0], candidates[1:]
		} else {
			w.home = filepath.Join(base, strconv.Itoa(n))
			n++
			if err := os.MkdirAll(w.home, 0o700); err != nil {
				return nil, err
			}
		}
		lock, err := filelock.Try(w.path("lock"))
		if errors.Is(err, filelock.ErrHeld) || errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if w.owner = readOwner(w.home); w.owner.Checkout != w.caller && w.owner.keeps() {
			lock.Release()
			continue
		}
		w.lock, w.Scratch = lock, w.path("scratch")
		// Tools name things after the folder, so it has the repository's name.
		w.Dir = filepath.Join(w.path("tree"), c.Mirror[:max(0, strings.LastIndexByte(c.Mirror, '-'))])
		if err := errors.Join(w.setOwner(w.owner.Keep, w.owner.InTree), Scrub(w.home), os.Mkdir(w.Scratch, 0o700)); err != nil {
			lock.Release()
			return nil, err
		}
		return w, nil
	}
}

// Home is the folder to pass to Scrub if the lane dies.
func (w *Workspace) Home() string { return w.home }

// Lock is the locked file. A process that inherits it keeps the workspace taken.
func (w *Workspace) Lock() *os.File { return w.lock.File() }

// Release deletes what the lane must not leave behind, and frees the workspace.
func (w *Workspace) Release() error {
	defer w.lock.Release()
	return Scrub(w.home)
}

// Prepare makes the tree as clean as a new clone of the content. Files that
// are already right are not touched, and if all are, git is not called.
func (w *Workspace) Prepare(ctx context.Context) error {
	mf, err := w.mirror.manifest(w.key)
	if err != nil {
		return err
	}
	w.modules = mf.Modules
	// Git rewrites neither a file whose attributes changed nor a former submodule's files.
	var layout, commits []string
	for _, mod := range mf.Modules {
		layout, commits = append(layout, mod.Path, mod.Attributes), append(commits, mod.Commit)
	}
	want := stamps{layout: digest(layout...), commits: commits}
	last := readStamps(w.path("stamps"))
	if last.layout == want.layout && len(last.commits) == len(commits) {
		if w.update(ctx, mf.Format, last, want) == nil {
			return nil
		}
	}
	// With no stamps, the sweep removes everything.
	for i := range mf.Modules {
		if err := removeAll(w.index(i)); err != nil {
			return err
		}
	}
	return w.update(ctx, mf.Format, stamps{}, want)
}

func (w *Workspace) index(module int) string { return w.path("index-" + strconv.Itoa(module)) }

func (w *Workspace) update(ctx context.Context, format string, last, want stamps) error {
	intact, err := w.sweep(last)
	if err == nil && w.owner.InTree {
		err = w.setOwner(w.owner.Keep, false)
	}
	if err != nil {
		return err
	}
	checkout := !intact || !slices.Equal(last.commits, want.commits)
	if checkout {
		if err := removeAll(w.path("stamps")); err != nil {
			return err
		}
	}
	how := "--reset"
	var changed difference
	var comparing errgroup.Group
	defer comparing.Wait() //nolint:errcheck // asked again where it matters
	if intact {
		how = "-m" // neither git nor the stamps need look at every file again
		comparing.Go(func() (err error) {
			changed, err = w.differ(ctx, last.commits)
			return err
		})
	}
	for i, mod := range w.modules {
		top := filepath.Join(w.Dir, mod.Path)
		if err := w.writeGitDir(top, format, mod); err != nil {
			return err
		}
		if checkout {
			// Git leaves this behind when it is killed, as by a cancellation.
			if err := removeAll(w.index(i) + ".lock"); err != nil {
				return err
			}
			g := w.git(mod).withEnv("GIT_INDEX_FILE=" + w.index(i)).withConfig("checkout.workers=0")
			if _, err := g.line(ctx, "read-tree", how, "-u", mod.Commit); err != nil {
				return err
			}
		}
		if err := copyFile(w.index(i), filepath.Join(top, ".git", "index")); err != nil {
			return err
		}
	}
	if !checkout {
		return nil
	}
	// The last commits may have been pruned since.
	if want.files = last.files; !intact || comparing.Wait() != nil || changed.restamp(w.Dir, want.files) != nil {
		if want.files, err = stampAll(w.Dir); err != nil {
			return err
		}
	}
	return want.write(w.path("stamps"))
}

// git works on one module of the tree, and takes LFS files from the mirror.
func (w *Workspace) git(mod module) git {
	top := filepath.Join(w.Dir, mod.Path)
	g := ownGit(w.mirror.env, top, filepath.Join(top, ".git"))
	if len(mod.LFS) > 0 {
		g = g.withConfig("filter.lfs.smudge=sh .git/odu-lfs smudge %f", "filter.lfs.clean=sh .git/odu-lfs clean %f", "filter.lfs.required=true")
	}
	return g
}

// writeGitDir makes the .git of one module anew, which is cheaper and surer
// than undoing what recipes did to the last one. Objects stay in the mirror.
func (w *Workspace) writeGitDir(top, format string, mod module) error {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	config := formatConfig(format) + "[core]\n\tbare = false\n\tlogallrefupdates = true\n\tprecomposeunicode = true\n"
	if mod.Origin != "" {
		config += fmt.Sprintf("[remote \"origin\"]\n\turl = \"%s\"\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n", quote(mod.Origin))
		if mod.Partial {
			config += "\tpromisor = true\n\tpartialclonefilter = blob:none\n"
		}
	}
	for _, name := range slices.Sorted(maps.Keys(mod.Submodules)) {
		config += fmt.Sprintf("[submodule \"%s\"]\n\tactive = true\n\turl = \"%s\"\n", quote(name), quote(mod.Submodules[name]))
	}
	files := map[string]string{
		"HEAD":                    mod.Commit + "\n",
		"objects/info/alternates": w.mirror.path("objects") + "\n",
		"packed-refs":             string(mod.Refs),
		"shallow":                 mod.Shallow,
	}
	if len(mod.LFS) > 0 {
		files["odu-lfs"] = lfsFilter
		if _, err := w.mirror.env.LookPath("git-lfs"); err == nil {
			// It finds the mirror's files through the alternates.
			config += "[filter \"lfs\"]\n\tclean = git-lfs clean -- %f\n\tsmudge = git-lfs smudge -- %f\n"
		} else {
			config += "[filter \"lfs\"]\n\tclean = sh .git/odu-lfs clean %f\n"
		}
	}
	files["config"] = config
	gitDir := filepath.Join(top, ".git")
	if err := os.MkdirAll(gitDir, 0o777); err != nil {
		return err
	}
	for _, dir := range []string{"objects", "objects/info", "refs", "hooks", "info"} {
		if err := os.Mkdir(filepath.Join(gitDir, dir), 0o777); err != nil {
			return err
		}
	}
	for name, text := range files {
		if text == "" {
			continue
		}
		if err := os.WriteFile(filepath.Join(gitDir, name), []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}
