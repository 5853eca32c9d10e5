package checkout

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
)

// Refs is a repository's refs, as lines. Their names need not be UTF-8.
type Refs struct {
	Direct   string // "OID NAME", as in git's packed-refs file
	Symbolic string // "TARGET NAME"
}

// workInProgress is the refs that belong to one working tree and not to the
// repository. With the stash, a recipe's `git stash pop` could bring in the user's edits.
var workInProgress = []string{"refs/stash/", "refs/bisect/", "refs/rewritten/", "refs/worktree/"}

// ListRefs reads the repository's refs. That takes git a while if there are
// thousands, so keep the result for as long as RefsStamp stays the same.
func (r *Repository) ListRefs(ctx context.Context) (Refs, error) {
	out, err := r.Git.Run(ctx, "", "for-each-ref", "--format=%(objectname) %(refname) %(symref)")
	if err != nil {
		return Refs{}, err
	}
	var direct, symbolic strings.Builder
	for _, line := range git.Lines(out) {
		oid, rest, _ := strings.Cut(line, " ")
		name, target, _ := strings.Cut(rest, " ")
		isUnder := func(prefix string) bool { return strings.HasPrefix(name+"/", prefix) }
		switch {
		case slices.ContainsFunc(workInProgress, isUnder):
		case target != "":
			symbolic.WriteString(target + " " + name + "\n")
		default:
			direct.WriteString(oid + " " + name + "\n")
		}
	}
	return Refs{Direct: direct.String(), Symbolic: symbolic.String()}, nil
}

// refFiles is where git keeps refs, in either of its formats.
var refFiles = []string{"packed-refs", "refs", "reftable"}

// stampRefs names the state of a repository's refs without reading them.
func stampRefs(commonDir string) string {
	s := newStamper()
	s.add(commonDir, refFiles...)
	return s.stamp()
}

// stampSubmodules names the state of the submodules that git keeps in these folders.
func stampSubmodules(gitDirs ...string) string {
	s := newStamper()
	for _, gitDir := range slices.Compact(gitDirs) {
		s.addSubmodules(filepath.Join(gitDir, "modules"))
	}
	return s.stamp()
}

// A stamper sums up the times and sizes of files.
type stamper struct {
	sum     hash.Hash
	started time.Time
	unsure  bool // a file could change without a trace, or could not be seen
}

func newStamper() *stamper { return &stamper{sum: sha256.New(), started: time.Now()} }

func (s *stamper) add(dir string, names ...string) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		err := disk.Walk(path, ".", func(rel string, st *unix.Stat_t) (bool, error) {
			// A folder's own time shows a ref that came and went.
			io.WriteString(s.sum, rel+" "+disk.Stamp(st)+" "+strconv.FormatInt(st.Ctim.Nano(), 36)+"\n")
			s.unsure = s.unsure || disk.JustChanged(st, s.started)
			return true, nil
		})
		s.unsure = s.unsure || err != nil
	}
}

// addSubmodules finds the repositories under dir. A submodule's name may have slashes.
func (s *stamper) addSubmodules(dir string) {
	for _, child := range disk.Children(dir) {
		if !disk.Exists(filepath.Join(child, "HEAD")) {
			s.addSubmodules(child)
			continue
		}
		s.add(child, "HEAD", "config", "shallow")
		s.add(child, refFiles...)
		s.addSubmodules(filepath.Join(child, "modules"))
	}
}

// stamp is the sum or, where that proves nothing, a value that never comes again.
func (s *stamper) stamp() string {
	if s.unsure {
		return rand.Text()
	}
	return hex.EncodeToString(s.sum.Sum(nil))
}
