package checkout

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// WorkingTree is how a working tree differs from its HEAD.
type WorkingTree struct {
	Head    string
	Changes []Change
}

// Change is one path that differs from HEAD.
type Change struct {
	Path string // from the top of the working tree
	Gone bool   // it is not part of the working tree's content
	Repo bool   // it is a submodule, or an untracked repository

	// Mode and OID are its entry in the index, if git takes the file to be of that kind.
	Mode, OID string
	Staged    bool // git takes the file to match that entry
	Chmod     bool // the entry and HEAD disagree on whether it is executable
}

// Status compares a working tree with its HEAD, whatever the user's settings hide.
func Status(ctx context.Context, g git.Git) (WorkingTree, error) {
	// To compare a file, git-lfs stores a copy of it, by default in the user's .git.
	scratch := filepath.Join(os.TempDir(), "odu-lfs-"+rand.Text())
	defer os.RemoveAll(scratch)
	out, err := g.WithConfig("lfs.storage="+scratch).Run(ctx, "", "status", "--porcelain=v2", "-z", "--branch",
		"--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
	if err != nil {
		return WorkingTree{}, err
	}
	var tree WorkingTree
	for _, record := range git.Records(out) {
		switch record[0] {
		case '#':
			if oid, ok := strings.CutPrefix(record, "# branch.oid "); ok {
				tree.Head = oid
			}
		case '?':
			path, isRepo := strings.CutSuffix(record[2:], "/")
			tree.Changes = append(tree.Changes, Change{Path: path, Repo: isRepo})
		case '1':
			tree.Changes = append(tree.Changes, parseChanged(record))
		case 'u':
			tree.Changes = append(tree.Changes, parseUnmerged(record))
		default:
			return WorkingTree{}, fmt.Errorf("git status: unexpected record %q", record)
		}
	}
	return tree, nil
}

// parseChanged reads "1 XY sub modeInHEAD modeInIndex modeOnDisk oidInHEAD oidInIndex path".
// X compares the index with HEAD, and Y the file with the index.
func parseChanged(record string) Change {
	fields := strings.SplitN(record, " ", 9)
	xy, inHead, inIndex, onDisk := fields[1], fields[3], fields[4], fields[5]
	change := Change{Path: fields[8], Gone: xy == "D." || xy[1] == 'D', Repo: onDisk == git.ModeSubmodule}
	if !change.Gone && inIndex == onDisk {
		change.Mode, change.OID = inIndex, fields[7]
		change.Staged = xy[1] == '.'
		change.Chmod = (inHead == git.ModeExecutable) != (inIndex == git.ModeExecutable)
	}
	return change
}

// parseUnmerged reads "u XY sub mode1 mode2 mode3 modeOnDisk oid1 oid2 oid3 path".
func parseUnmerged(record string) Change {
	fields := strings.SplitN(record, " ", 11)
	onDisk := fields[6]
	return Change{Path: fields[10], Gone: onDisk == git.ModeAbsent, Repo: onDisk == git.ModeSubmodule}
}

// StampChanges stays the same only while the changed files do, which spares
// reading them again to learn that. It is "" where their times cannot prove it.
func StampChanges(root string, changes []Change) string {
	now := time.Now()
	var stamps []string
	for _, change := range changes {
		var st unix.Stat_t
		if !change.Gone {
			err := unix.Lstat(filepath.Join(root, change.Path), &st)
			if err != nil || change.Repo || disk.JustChanged(&st, now) {
				return ""
			}
		}
		stamps = append(stamps, fmt.Sprint(change), disk.Stamp(&st))
	}
	return disk.Digest(stamps...)
}

// Ignored says which of these paths git ignores in the checkout at root. They
// are relative to root, and need not exist. A tracked file is never ignored.
func Ignored(ctx context.Context, env environ.Env, root string, paths []string) (map[string]bool, error) {
	var literal []string
	for _, path := range paths {
		literal = append(literal, "./"+path) // a leading ":" would have a meaning
	}
	out, err := git.ForUser(env, root).Run(ctx, git.JoinRecords(literal), "check-ignore", "-z", "--stdin")
	if err != nil && !git.SaidNo(err) {
		return nil, err
	}
	ignored := map[string]bool{}
	for _, path := range git.Records(out) {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored, nil
}
