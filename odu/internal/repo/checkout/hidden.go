package checkout

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/sys/locate"
)

// StatusOnDisk is Status with the edits that git passes over: those of files that are marked assume-unchanged or
// skip-worktree. A file that a sparse checkout leaves out is no edit. Where no file is marked, it costs no more processes.
func StatusOnDisk(ctx context.Context, g git.Git) (WorkingTree, error) {
	top := locate.CheckoutRoot(g.Dir())
	var marks marks
	var scanning sync.WaitGroup
	scanning.Go(func() { marks = findMarks(top) })
	tree, err := Status(ctx, g)
	scanning.Wait()
	if err == nil && marks.own {
		tree, err = statusWithoutMarks(ctx, g)
	}
	if err != nil {
		return WorkingTree{}, err
	}
	for _, dir := range marks.submodules {
		inside, err := StatusOnDisk(ctx, g.In(filepath.Join(top, dir)))
		if err != nil {
			return WorkingTree{}, err
		}
		listed := slices.ContainsFunc(tree.Changes, func(change Change) bool { return change.Path == dir })
		if len(inside.Changes) > 0 && !listed {
			tree.Changes = append(tree.Changes, Change{Path: dir, Repo: true})
		}
	}
	return tree, nil
}

// marks says where a working tree may have hidden edits.
type marks struct {
	own        bool     // in its own files
	submodules []string // in these
}

// findMarks reads the index files of the working tree at top and of its submodules. In any doubt it says "may have".
func findMarks(top string) (found marks) {
	gitDir := gitDirOf(top)
	hides := hiderIn(top, gitDir)
	format := guessFormat(gitDir)
	for _, file := range disk.Children(gitDir) {
		name := filepath.Base(file)
		if name != "index" && !strings.HasPrefix(name, "sharedindex.") {
			continue
		}
		data, _ := os.ReadFile(file) // the scan refuses what could not be read
		err := git.ScanIndex(data, format, func(entry git.IndexEntry) {
			if !found.own && (entry.AssumeUnchanged || entry.SkipWorktree) {
				found.own = hides(string(entry.Path), entry.SkipWorktree)
			}
			if entry.Submodule && len(entry.Path) > 0 && hasMarks(filepath.Join(top, string(entry.Path))) {
				found.submodules = append(found.submodules, string(entry.Path))
			}
		})
		found.own = found.own || err != nil
	}
	return found
}

func hasMarks(top string) bool {
	found := findMarks(top)
	return found.own || len(found.submodules) > 0
}

// hiderIn gives a test for whether the mark on a path may hide an edit. Paths must come in the index's order.
func hiderIn(top, gitDir string) func(path string, skipWorktree bool) bool {
	sparse := disk.Exists(filepath.Join(gitDir, "info", "sparse-checkout"))
	absentFolder := "" // one look serves all the files in it
	return func(path string, skipWorktree bool) bool {
		if !sparse || !skipWorktree {
			return true
		}
		if absentFolder != "" && strings.HasPrefix(path, absentFolder) {
			return false
		}
		_, absent := locate.Existing(filepath.Join(top, path))
		if _, below, ok := strings.Cut(absent, "/"); ok {
			absentFolder = strings.TrimSuffix(strings.TrimSuffix(path, "/"), below)
		}
		return absent == ""
	}
}

// gitDirOf follows the .git file of a linked worktree or a submodule.
func gitDirOf(top string) string {
	gitDir := filepath.Join(top, ".git")
	text, _ := os.ReadFile(gitDir) // mostly it is the folder itself
	if named, ok := strings.CutPrefix(strings.TrimRight(string(text), "\r\n"), "gitdir: "); ok {
		return from(top, named)
	}
	return gitDir
}

// guessFormat names a repository's hash from the text of its configuration.
func guessFormat(gitDir string) string {
	common, _ := os.ReadFile(filepath.Join(gitDir, "commondir")) // only a linked worktree has it
	config, _ := os.ReadFile(filepath.Join(from(gitDir, strings.TrimSpace(string(common))), "config"))
	if strings.Contains(strings.ToLower(strings.Join(strings.Fields(string(config)), "")), "objectformat=sha256") {
		return "sha256"
	}
	return "sha1"
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// statusWithoutMarks is Status with a copy of the index, in which git must look at the marked files.
func statusWithoutMarks(ctx context.Context, g git.Git) (WorkingTree, error) {
	repo, err := Open(ctx, g)
	if err != nil {
		return WorkingTree{}, err
	}
	scratch, err := os.MkdirTemp("", "odu-index-")
	if err != nil {
		return WorkingTree{}, err
	}
	defer os.RemoveAll(scratch)
	index := filepath.Join(scratch, "index")
	if err := disk.CopyFile(filepath.Join(repo.GitDir, "index"), index); err != nil {
		return WorkingTree{}, err
	}
	g = repo.Git.WithEnv("GIT_INDEX_FILE="+index).
		WithConfig("core.splitIndex=false", "index.sparse=false", "core.ignoreStat=false")
	listing, err := g.Run(ctx, "", "ls-files", "-v", "--stage", "-z")
	if err != nil {
		return WorkingTree{}, err
	}
	hides := hiderIn(g.Dir(), repo.GitDir)
	var entries []string
	for _, record := range git.Records(listing) {
		// The tag is S for skip-worktree, and in lower case for assume-unchanged.
		tag, entry, _ := strings.Cut(record, " ")
		_, path, _ := strings.Cut(entry, "\t")
		skipWorktree := strings.EqualFold(tag, "S")
		if (skipWorktree || tag == "h") && hides(path, skipWorktree) {
			entries = append(entries, entry)
		}
	}
	// An entry that is added anew has no marks, and no time that git could trust.
	if _, err := g.Run(ctx, git.JoinRecords(entries), "update-index", "-z", "--index-info"); err != nil {
		return WorkingTree{}, err
	}
	return Status(ctx, g)
}
