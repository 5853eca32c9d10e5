package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Store is one machine's mirrors and workspaces. Any number of goroutines and
// processes may use it at once.
type Store struct {
	Mirrors    string `json:"mirrors"`
	Workspaces string `json:"workspaces"`
}

// Content names what a run tests. It holds no credential.
type Content struct {
	Mirror     string `json:"mirror,omitzero"`     // the mirror's folder within Store.Mirrors
	SHA        string `json:"sha"`                 // the checkout's HEAD
	ContentSHA string `json:"contentSha,omitzero"` // SHA, or a snapshot commit whose parent is SHA
	Key        string `json:"key,omitzero"`        // its manifest in the mirror
	Edits      string `json:"edits,omitzero"`      // a snapshot's editStamp
}

// mirrorIDLength is how many hex digits end a mirror's name.
const mirrorIDLength = 12

// Capture copies c's HEAD into its mirror, or with snapshot its working tree,
// and keeps it for runID. c must be what Inspect returned. Content that the
// mirror already holds costs no git process.
func (s Store) Capture(ctx context.Context, env environ.Env, c Checkout, runID string, snapshot bool) (Content, error) {
	src := c.source
	content := Content{Mirror: safeName(src.folder()) + "-" + digest(src.common, src.format)[:mirrorIDLength], SHA: c.SHA, ContentSHA: c.SHA}
	m, err := lockMirror(ctx, env, filepath.Join(s.Mirrors, content.Mirror))
	if err != nil {
		return Content{}, err
	}
	defer m.lock.Release()
	if err := m.create(src.format); err != nil {
		return Content{}, err
	}
	if snapshot {
		content.Edits = editStamp(c.Root, c.changes)
		if content.ContentSHA, err = m.snapshot(ctx, src, c.changes, true); err != nil {
			return Content{}, err
		}
	}
	content.Key = digest(content.ContentSHA, src.refs, src.shallow, src.origin, strconv.FormatBool(src.partial))
	if !m.has(content.Key) {
		modules, err := m.describe(ctx, src, "", content.ContentSHA)
		if err == nil {
			err = m.publish(content.Key, manifest{src.format, modules})
		}
		if err != nil {
			return Content{}, err
		}
	}
	return content, m.pin(content.Key, runID)
}

// safeName makes a folder name that no careless recipe needs to quote.
func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '_' || r == '.' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '-'
	}, name)
	if name = strings.Trim(name[:min(len(name), 40)], "-."); name == "" {
		return "repo"
	}
	return name
}

// Pin keeps captured content for another run. Content that is gone is a
// not_replayable refusal.
func (s Store) Pin(ctx context.Context, env environ.Env, c Content, runID string) error {
	gone := api.Refuse(api.NotReplayable, "the content that this run tested (%.7s) is no longer in Odu's mirror; start a new run", c.ContentSHA)
	if !s.mirror(env, c).has(c.Key) {
		return gone
	}
	m, err := lockMirror(ctx, env, s.mirror(env, c).dir)
	if err != nil {
		return err
	}
	defer m.lock.Release()
	if !m.has(c.Key) {
		return gone
	}
	return m.pin(c.Key, runID)
}

// mirror is c's mirror, for reading.
func (s Store) mirror(env environ.Env, c Content) *mirror {
	return &mirror{dir: filepath.Join(s.Mirrors, c.Mirror), env: env}
}

// Changed reports whether the checkout at root no longer holds c, or cannot be
// read. Of content that was never captured, only HEAD can be compared.
func (s Store) Changed(ctx context.Context, env environ.Env, root string, c Content) bool {
	g := usersGit(env, root)
	now, err := status(ctx, g)
	switch {
	case err != nil || now.head != c.SHA:
		return true
	case c.Mirror == "":
		return false
	case len(now.changes) == 0:
		return c.ContentSHA != c.SHA
	case c.Edits != "" && c.Edits == editStamp(root, now.changes):
		return false
	case c.ContentSHA == c.SHA || !s.mirror(env, c).has(c.Key):
		return true
	}
	src, err := openSource(ctx, g)
	if err != nil {
		return true
	}
	m, err := lockMirror(ctx, env, s.mirror(env, c).dir)
	if err != nil {
		return true
	}
	defer m.lock.Release()
	commit, err := m.snapshot(ctx, src, now.changes, false)
	return err != nil || commit != c.ContentSHA
}

// Files lists the content's files from the top of the repository, submodules' too.
func (s Store) Files(ctx context.Context, env environ.Env, c Content) ([]string, error) {
	m := s.mirror(env, c)
	mf, err := m.manifest(c.Key)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, mod := range mf.Modules {
		entries, err := m.listTree(ctx, mod.Commit)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.mode != gitlink {
				files = append(files, path.Join(mod.Path, e.path))
			}
		}
	}
	return files, nil
}

type treeEntry struct{ mode, oid, path string }

func (m *mirror) listTree(ctx context.Context, commit string) ([]treeEntry, error) {
	if entries, ok := m.listed[commit]; ok {
		return entries, nil
	}
	out, err := m.git().run(ctx, "", "ls-tree", "-r", "-z", commit)
	return parseEntries(out, 2), err
}

// parseEntries reads a listing of git's whose records have three fields, a tab
// and a path. The mode is first, and oid says which field names the object.
func parseEntries(listing string, oid int) []treeEntry {
	all := records(listing)
	entries := make([]treeEntry, len(all))
	for i, record := range all {
		var fields [3]string
		fields[0], record, _ = strings.Cut(record, " ")
		fields[1], record, _ = strings.Cut(record, " ")
		fields[2], record, _ = strings.Cut(record, "\t")
		entries[i] = treeEntry{fields[0], fields[oid], record}
	}
	return entries
}

func (s *source) module(commit string) module {
	return module{Commit: commit, Origin: s.origin, Refs: []byte(s.refs), Shallow: s.shallow, Partial: s.partial}
}

// borrow lets g read the user's objects. Only commands that write packs may use
// it: writing a loose object that the user also has would touch the user's copy.
func (s *source) borrow(g git) git {
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(s.common, "objects"))
	return g.withEnv(`GIT_ALTERNATE_OBJECT_DIRECTORIES="` + quoted + `"`)
}

// copyHistory brings in what mod reaches and the mirror lacks.
func (m *mirror) copyHistory(ctx context.Context, src *source, mod module) error {
	for _, g := range mod.groups() {
		var err error
		if g.name == wholeTrees {
			err = m.fillTree(ctx, src, g, mod.Commit)
		} else {
			err = m.pack(ctx, src.borrow(m.git()), g, m.tips(g.name), nil)
		}
		if err == nil {
			err = m.addTips(g)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fillTree completes the tree of a partial clone's commit, one level of missing
// objects at a time.
func (m *mirror) fillTree(ctx context.Context, src *source, g group, commit string) error {
	if fresh, _ := g.against(m.tips(g.name)); len(fresh) == 0 {
		return nil
	}
	for previous := ""; ; {
		out, err := m.git().run(ctx, "", "rev-list", "--objects", "--quiet", "--missing=print", "--no-walk", commit)
		missing := strings.ReplaceAll(out, "?", "")
		switch {
		case err != nil || missing == "":
			return err
		case missing == previous:
			return errors.New("the partial clone's remote did not send the files of this commit")
		}
		if err := m.copyObjects(ctx, src, missing); err != nil {
			return api.Refuse(api.CheckoutRefused, "%s is a partial clone that lacks files of the commit under test, and they could not be fetched (%v). "+
				"`git sparse-checkout disable` downloads them", src.git.dir, err)
		}
		previous = missing
	}
}

// copyObjects brings in objects by name, one a line. With the user's
// configuration git fetches those that a partial clone lacks, into the mirror.
func (m *mirror) copyObjects(ctx context.Context, src *source, oids string) error {
	g := src.borrow(src.git).withEnv("GIT_OBJECT_DIRECTORY=" + m.path("objects"))
	_, err := g.run(ctx, oids, "pack-objects", "--quiet", m.path("objects", "pack", "pack"))
	return err
}

// describe brings in commit, which goes at dir in a workspace, with its LFS
// files and its submodules.
func (m *mirror) describe(ctx context.Context, src *source, dir, commit string) ([]module, error) {
	mod := src.module(commit)
	mod.Path = dir
	if err := m.copyHistory(ctx, src, mod); err != nil {
		if dir != "" && m.lacks(ctx, src, commit) {
			return nil, missingSubmodule(dir, commit)
		}
		return nil, err
	}
	entries, err := m.listTree(ctx, commit)
	if err != nil {
		return nil, err
	}
	var attributes, links []treeEntry
	for _, e := range entries {
		switch {
		case e.mode == gitlink:
			links = append(links, e)
		case path.Base(e.path) == ".gitattributes":
			attributes = append(attributes, e)
		}
	}
	if len(attributes) > 0 {
		mod.Attributes = digest(fmt.Sprint(attributes))
		if mod.LFS, err = m.copyLFS(ctx, src, mod, entries, attributes); err != nil {
			return nil, err
		}
	}
	if len(links) == 0 {
		return []module{mod}, nil
	}
	declared := m.submodules(ctx, commit)
	mod.Submodules = map[string]string{}
	modules := []module{mod}
	for _, link := range links {
		decl, isDeclared := declared[link.path]
		sub, err := src.submodule(ctx, link.path, decl.name)
		switch {
		case errors.Is(err, os.ErrNotExist) && (!isDeclared || decl.optional):
			continue // a recursive clone leaves these empty too
		case errors.Is(err, os.ErrNotExist):
			return nil, missingSubmodule(path.Join(dir, link.path), link.oid)
		case err != nil:
			return nil, api.Refuse(api.CheckoutRefused, "cannot read submodule %s: %v", path.Join(dir, link.path), err)
		}
		nested, err := m.describe(ctx, sub, path.Join(dir, link.path), link.oid)
		if err != nil {
			return nil, err
		}
		if isDeclared {
			mod.Submodules[decl.name] = sub.origin
		}
		modules = append(modules, nested...)
	}
	return modules, nil
}
