package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/odu-ci/odu/odu/api"
)

const (
	lfsHeader     = "version https://git-lfs.github.com/spec/v1"
	lfsMaxPointer = 1024 // bytes, from the specification
)

// lfsFilter stands in for git-lfs, which a host need not have and which would
// turn to the network. A file that is no pointer passes through.
const lfsFilter = `read -r objects <.git/objects/info/alternates
locate() {
	read -r line && [ "$line" = "` + lfsHeader + `" ] && read -r line || return
	oid=${line#oid sha256:} && [ ${#oid} = 64 ] || return
	rest=${oid#??}
	echo "$objects/../lfs/objects/${oid%"$rest"}/${rest%"${rest#??}"}/$oid"
}
if [ "$1" = smudge ]; then
	file=$(locate) && exec cat "$file"
	cat >/dev/null
	exec git cat-file blob "HEAD:$2"
fi
file=$(git cat-file blob ":0:$2" 2>/dev/null | locate) && cmp -s "$file" "./$2" || exec cat
cat >/dev/null
exec git cat-file blob ":0:$2"
`

func lfsPath(store, oid string) string {
	return filepath.Join(store, "objects", oid[:2], oid[2:4], oid)
}

func (m *mirror) lfsFiles() []string {
	var files []string
	for _, outer := range children(m.path("lfs", "objects")) {
		for _, inner := range children(outer) {
			files = append(files, children(inner)...)
		}
	}
	return files
}

func isLFSName(oid string) bool { return len(oid) == 64 && isHex(oid) }

// copyLFS brings in the files that mod's pointers stand for, and names them.
func (m *mirror) copyLFS(ctx context.Context, src *source, mod module, entries, attributes []treeEntry) ([]string, error) {
	rules, err := m.readBlobs(ctx, attributes)
	if err != nil || !slices.ContainsFunc(rules, func(text string) bool { return strings.Contains(text, "filter=lfs") }) {
		return nil, err
	}
	candidates, err := m.lfsCandidates(ctx, mod.Commit, entries)
	if err != nil {
		return nil, err
	}
	pointers, err := m.readBlobs(ctx, candidates)
	if err != nil {
		return nil, err
	}
	store, _ := src.git.line(ctx, "config", "--type=path", "--default=lfs", "lfs.storage") // a wrong store only makes files missing
	if !filepath.IsAbs(store) {
		store = filepath.Join(src.common, store)
	}
	var oids []string
	for i, text := range pointers {
		fields := strings.SplitN(text, "\n", 3)
		if len(fields) < 3 || strings.TrimSpace(fields[0]) != lfsHeader {
			continue
		}
		name := path.Join(mod.Path, candidates[i].path)
		oid := strings.TrimPrefix(fields[1], "oid sha256:")
		if !isLFSName(oid) {
			return nil, api.Refuse(api.CheckoutRefused, "%s is not a plain Git LFS pointer (it is damaged, or uses an LFS extension), so Odu cannot put its content in a workspace. --no-snapshot runs in the checkout itself", name)
		}
		err := m.storeLFS(oid, lfsPath(store, oid))
		if errors.Is(err, errNotThatFile) {
			err = m.storeLFS(oid, filepath.Join(src.git.dir, candidates[i].path))
		}
		if errors.Is(err, errNotThatFile) {
			return nil, api.Refuse(api.CheckoutRefused, "the content of %s, a Git LFS file, has not been downloaded. Odu takes LFS files from your checkout, so fetch them first", name).
				Suggest("git", "-C", src.git.dir, "lfs", "pull", "--include=", "--exclude=")
		}
		if err != nil {
			return nil, err
		}
		oids = append(oids, oid)
	}
	slices.Sort(oids)
	return slices.Compact(oids), nil
}

// lfsCandidates picks the files that have the lfs filter and are small enough to be pointers.
func (m *mirror) lfsCandidates(ctx context.Context, commit string, entries []treeEntry) ([]treeEntry, error) {
	scratch, err := m.scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	g := m.git().withEnv("GIT_INDEX_FILE="+filepath.Join(scratch, "index"), "GIT_WORK_TREE="+m.dir)
	if _, err := g.line(ctx, "read-tree", commit); err != nil {
		return nil, err
	}
	out, err := g.run(ctx, "", "ls-files", "-z", ":(attr:filter=lfs)")
	if err != nil {
		return nil, err
	}
	filtered := map[string]bool{}
	for _, name := range records(out) {
		filtered[name] = true
	}
	entries = slices.DeleteFunc(slices.Clone(entries), func(e treeEntry) bool { return !filtered[e.path] || !strings.HasPrefix(e.mode, "100") })
	if out, err = g.run(ctx, oidLines(entries), "cat-file", "--batch-check=%(objectsize)"); err != nil {
		return nil, err
	}
	var small []treeEntry
	for i, text := range lines(out) {
		if size, err := strconv.Atoi(text); err == nil && size <= lfsMaxPointer {
			small = append(small, entries[i])
		}
	}
	return small, nil
}

func oidLines(entries []treeEntry) string {
	var b strings.Builder
	for _, e := range entries {
		b.WriteString(e.oid + "\n")
	}
	return b.String()
}

func (m *mirror) readBlobs(ctx context.Context, entries []treeEntry) ([]string, error) {
	out, err := m.git().run(ctx, oidLines(entries), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	blobs := make([]string, len(entries))
	for i := range blobs {
		header, rest, _ := strings.Cut(out, "\n")
		size, err := strconv.Atoi(header)
		if err != nil {
			return nil, errors.New("git cat-file: " + header)
		}
		blobs[i], out = rest[:size], rest[size+1:]
	}
	return blobs, nil
}

var errNotThatFile = errors.New("the LFS file is missing or damaged")

// storeLFS copies the file at from into the mirror, if it is the one that oid names.
func (m *mirror) storeLFS(oid, from string) error {
	to := lfsPath(m.path("lfs"), oid)
	if exists(to) {
		return nil
	}
	in, err := os.Open(from)
	if err != nil {
		return errors.Join(errNotThatFile, err)
	}
	defer in.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	out, err := renameio.NewPendingFile(to, renameio.WithTempDir(filepath.Dir(to)))
	if err != nil {
		return err
	}
	defer out.Cleanup() //nolint:errcheck // Prune removes a leftover
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(out, sum), in); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != oid {
		return errNotThatFile
	}
	return out.CloseAtomicallyReplace()
}
