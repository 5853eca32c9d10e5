package mirror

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
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
)

const (
	// LFSHeader is the first line of a Git LFS pointer.
	LFSHeader = "version https://git-lfs.github.com/spec/v1"
	// lfsMaxPointer is the size of the largest pointer, from the specification.
	lfsMaxPointer = 1024
)

func lfsPath(store, oid string) string {
	return filepath.Join(store, "objects", oid[:2], oid[2:4], oid)
}

func (m *mirror) lfsFiles() []string {
	var files []string
	for _, outer := range disk.Children(m.path("lfs", "objects")) {
		for _, inner := range disk.Children(outer) {
			files = append(files, disk.Children(inner)...)
		}
	}
	return files
}

func isLFSName(oid string) bool { return len(oid) == 64 && isHex(oid) }

// copyLFS brings in the files that mod's pointers stand for, and names them.
// attributes is the .gitattributes files among its entries.
func (m *mirror) copyLFS(
	ctx context.Context, repo *checkout.Repository, mod Module, entries, attributes []git.Entry,
) ([]string, error) {
	rules, err := m.readBlobs(ctx, attributes)
	if err != nil || !strings.Contains(strings.Join(rules, "\n"), "filter=lfs") {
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
	store, err := repo.Git.Line(ctx, "config", "--type=path", "--default=lfs", "lfs.storage")
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(store) {
		store = filepath.Join(repo.CommonDir, store)
	}
	var oids []string
	for i, pointer := range pointers {
		lines := strings.SplitN(pointer, "\n", 3)
		if len(lines) < 3 || strings.TrimSpace(lines[0]) != LFSHeader {
			continue
		}
		name := path.Join(mod.Path, candidates[i].Path)
		oid := strings.TrimPrefix(lines[1], "oid sha256:")
		if !isLFSName(oid) {
			return nil, api.Refuse(api.CheckoutRefused, "%s is not a plain Git LFS pointer (it is damaged, or uses an "+
				"LFS extension), so Odu cannot put its content in a workspace. "+
				"--no-snapshot runs in the checkout itself", name)
		}
		err := m.storeLFS(oid, lfsPath(store, oid))
		if errors.Is(err, errNotThatFile) {
			err = m.storeLFS(oid, filepath.Join(repo.Git.Dir(), candidates[i].Path))
		}
		if errors.Is(err, errNotThatFile) {
			return nil, api.Refuse(api.CheckoutRefused, "the content of %s, a Git LFS file, has not been downloaded. "+
				"Odu takes LFS files from your checkout, so fetch them first", name).
				Suggest("git", "-C", repo.Git.Dir(), "lfs", "pull", "--include=", "--exclude=")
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
func (m *mirror) lfsCandidates(ctx context.Context, commit string, entries []git.Entry) ([]git.Entry, error) {
	scratch, err := m.scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	g := m.git().WithEnv("GIT_INDEX_FILE="+filepath.Join(scratch, "index"), "GIT_WORK_TREE="+m.dir)
	if _, err := g.Line(ctx, "read-tree", commit); err != nil {
		return nil, err
	}
	names, err := g.Run(ctx, "", "ls-files", "-z", ":(attr:filter=lfs)")
	if err != nil {
		return nil, err
	}
	hasFilter := map[string]bool{}
	for _, name := range git.Records(names) {
		hasFilter[name] = true
	}
	var files []git.Entry
	for _, entry := range entries {
		if hasFilter[entry.Path] && strings.HasPrefix(entry.Mode, "100") {
			files = append(files, entry)
		}
	}
	sizes, err := g.Run(ctx, oidLines(files), "cat-file", "--batch-check=%(objectsize)")
	if err != nil {
		return nil, err
	}
	var small []git.Entry
	for i, line := range git.Lines(sizes) {
		size, err := strconv.Atoi(line)
		if err == nil && size <= lfsMaxPointer {
			small = append(small, files[i])
		}
	}
	return small, nil
}

func oidLines(entries []git.Entry) string {
	var lines strings.Builder
	for _, entry := range entries {
		lines.WriteString(entry.OID + "\n")
	}
	return lines.String()
}

func (m *mirror) readBlobs(ctx context.Context, entries []git.Entry) ([]string, error) {
	out, err := m.git().Run(ctx, oidLines(entries), "cat-file", "--batch=%(objectsize)")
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
		blobs[i] = rest[:size]
		out = rest[size+1:]
	}
	return blobs, nil
}

var errNotThatFile = errors.New("the LFS file is missing or damaged")

// storeLFS copies the file at from into the mirror, if it is the one that oid names.
func (m *mirror) storeLFS(oid, from string) error {
	to := lfsPath(m.path("lfs"), oid)
	if disk.Exists(to) {
		return nil
	}
	in, err := os.Open(from)
	if errors.Is(err, os.ErrNotExist) {
		return errNotThatFile
	}
	if err != nil {
		return err
	}
	defer in.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	out, err := renameio.NewPendingFile(to, renameio.WithTempDir(filepath.Dir(to)))
	if err != nil {
		return err
	}
	defer out.Cleanup() //nolint:errcheck // Collect removes a leftover
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(out, sum), in); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != oid {
		return errNotThatFile
	}
	return out.CloseAtomicallyReplace()
}
