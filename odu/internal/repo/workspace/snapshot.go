package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/api"
)

// snapshot commits src's working tree into the mirror. The commit depends only
// on HEAD and the files. Without store it is only named: no file is copied.
//
// It starts from HEAD rather than from the user's index, so that it needs no
// object that is not in the mirror and reads only the files that changed.
func (m *mirror) snapshot(ctx context.Context, src *source, changes []change, store bool) (string, error) {
	if len(changes) == 0 {
		return src.head, nil
	}
	if err := m.copyHistory(ctx, src, src.module(src.head)); err != nil {
		return "", err
	}
	// Removals come first, since a file may have taken a folder's place.
	var removals, entries, paths, staged []string
	for _, ch := range changes {
		full := filepath.Join(src.git.dir, ch.path)
		switch {
		case ch.gone:
			removals = append(removals, "0 "+src.head+"\t"+ch.path)
		case ch.repo && exists(filepath.Join(full, ".git")):
			commit, err := m.snapshotNested(ctx, src, full, store)
			if err != nil {
				return "", err
			}
			entries = append(entries, gitlink+" "+commit+"\t"+ch.path)
		case ch.repo && ch.oid != "":
			entries = append(entries, gitlink+" "+ch.oid+"\t"+ch.path)
		case ch.staged && !exists(full): // outside a sparse checkout
			entries, staged = append(entries, ch.mode+" "+ch.oid+"\t"+ch.path), append(staged, ch.oid)
		case ch.chmod: // where core.fileMode is off, only the index knows
			entries, paths = append(entries, ch.mode+" "+ch.oid+"\t"+ch.path), append(paths, ch.path)
		default:
			paths = append(paths, ch.path)
		}
	}
	if len(staged) > 0 {
		if err := m.copyObjects(ctx, src, terminated(staged, "\n")); err != nil {
			return "", err
		}
	}
	scratch, err := m.scratch()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	index := "GIT_INDEX_FILE=" + filepath.Join(scratch, "index")
	// Objects that a power cut left empty would be trusted ever after.
	durable := []string{"core.fsync=loose-object", "core.fsyncMethod=batch"}
	own := m.git().withEnv(index).withConfig(durable...)
	// The user's configuration says how files become objects: line endings, LFS, other filters.
	users := src.git.withEnv(index, "GIT_OBJECT_DIRECTORY="+m.path("objects")).withConfig(durable...).
		withConfig("core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false", "core.ignoreStat=false", "core.safecrlf=false")
	add := []string{"update-index", "--add", "--remove", "--replace"}
	if store {
		users = users.withConfig("lfs.storage=" + m.path("lfs"))
	} else {
		users, add = users.withConfig("lfs.storage="+scratch), append(add, "--info-only")
	}
	if err := m.readTree(ctx, src.head, filepath.Join(scratch, "index")); err != nil {
		return "", err
	}
	if listed := append(removals, entries...); len(listed) > 0 {
		if _, err := users.run(ctx, terminated(listed, "\x00"), "update-index", "-z", "--index-info"); err != nil {
			return "", err
		}
	}
	if len(paths) > 0 {
		if _, err := users.run(ctx, terminated(paths, "\x00"), append(add, "-z", "--stdin")...); err != nil {
			return "", api.Refuse(api.CheckoutRefused, "cannot take a snapshot of %s: %v", src.git.dir, err)
		}
	}
	// The index has what describe will ask of the commit, and can say so meanwhile.
	var listing string
	var lister errgroup.Group
	defer lister.Wait() //nolint:errcheck // asked again where it matters
	if store {
		lister.Go(func() (err error) {
			listing, err = own.run(ctx, "", "ls-files", "--stage", "-z")
			return err
		})
	}
	tree, err := own.line(ctx, "write-tree", "--missing-ok")
	if err != nil || tree == src.tree {
		return src.head, err
	}
	author := own
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		author = author.withEnv(role+"_NAME=Odu", role+"_EMAIL=odu@localhost", role+"_DATE="+snapshotDate)
	}
	commit, err := author.line(ctx, "commit-tree", "-p", src.head, "-m", "Snapshot of the working tree", tree)
	if err != nil || !store {
		return commit, err
	}
	for _, g := range src.module(commit).groups() {
		if err := m.addTips(g); err != nil {
			return "", err
		}
	}
	if err := lister.Wait(); err != nil {
		return "", err
	}
	m.listed[commit] = parseEntries(listing, 1)
	return commit, nil
}

// maxIndexes is how many commits' indexes a mirror keeps.
const maxIndexes = 4

// readTree makes an index of a commit. One edit follows another on the same
// HEAD, so it is kept. A link serves, since git replaces an index to change it.
func (m *mirror) readTree(ctx context.Context, commit, index string) error {
	kept := m.path("indexes", commit)
	if os.Link(kept, index) == nil {
		return nil
	}
	if _, err := m.git().withEnv("GIT_INDEX_FILE="+index).withConfig("core.fsync=index").line(ctx, "read-tree", commit); err != nil {
		return err
	}
	// Without any of this, the next snapshot only takes longer.
	if len(children(m.path("indexes"))) >= maxIndexes {
		_ = os.RemoveAll(m.path("indexes"))
	}
	_ = os.Mkdir(m.path("indexes"), 0o700)
	_ = os.Link(index, kept)
	return nil
}

// editStamp stays the same only while the changed files do, which spares taking
// a snapshot again to learn that. It is "" where their times cannot prove it.
func editStamp(root string, changes []change) string {
	var stamps []string
	for _, ch := range changes {
		var st unix.Stat_t
		if !ch.gone && (ch.repo || unix.Lstat(filepath.Join(root, ch.path), &st) != nil) {
			return ""
		}
		// Within one tick of the file system's clock a second write leaves no trace.
		tick := 20 * time.Millisecond
		if st.Ctim.Nsec == 0 {
			tick = 2 * time.Second
		}
		if time.Since(time.Unix(st.Ctim.Unix())) < tick {
			return ""
		}
		stamps = append(stamps, fmt.Sprint(ch), stamp(&st))
	}
	return digest(stamps...)
}

// snapshotDate is fixed so that equal files give an equal commit. It is late
// enough for the tools that put a commit's date in a zip file.
const snapshotDate = "2000-01-01T00:00:00Z"

func (m *mirror) snapshotNested(ctx context.Context, parent *source, dir string, store bool) (string, error) {
	g := usersGit(parent.git.env, dir)
	tree, err := status(ctx, g)
	var src *source
	if err == nil {
		src, err = openSource(ctx, g)
	}
	if err != nil {
		return "", api.Refuse(api.CheckoutRefused, "cannot take a snapshot of the repository at %s: %v. Put that right, or have git ignore the folder", dir, err)
	}
	return m.snapshot(ctx, src, tree.changes, store)
}
