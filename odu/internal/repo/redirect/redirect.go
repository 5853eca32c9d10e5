// Package redirect keeps the caller's environment from leading recipes back to
// the checkout, whose files may no longer be those under test.
package redirect

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/phrase"
)

// Env makes what leads to the checkout, or to a tracked path in it, lead to the
// prepared workspace instead. notes say what was changed.
func Env(
	ctx context.Context, env environ.Env, checkout string, w *workspace.Workspace,
) (_ environ.Env, _ Editable, notes []string, err error) {
	top, err := filepath.EvalSymlinks(w.Dir)
	if err != nil {
		return nil, Editable{}, nil, err
	}
	m := &mover{ctx: ctx, git: git.ForUser(env, checkout), checkout: checkout, top: top, workspace: w}
	changed := slices.Clone(env)
	for i, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if slices.Contains(untouched, name) {
			continue
		}
		value, moved := m.moveAll(value)
		if len(moved) > 0 {
			changed[i] = name + "=" + value
			notes = append(notes, fmt.Sprintf("%s now names the workspace in place of %s", name, m.describe(moved)))
		}
	}
	changed, pythonNotes, err := m.redirectPython(env, changed)
	if err != nil {
		return nil, Editable{}, nil, fmt.Errorf("redirect an editable Python install: %w", err)
	}
	return changed, m.editable, append(notes, pythonNotes...), m.err
}

// untouched is the variables that say where the user is. HOME may itself be a checkout.
var untouched = []string{"HOME", "PWD", "OLDPWD", "_"}

// A mover finds where paths of the checkout are in the workspace.
type mover struct {
	ctx       context.Context
	git       git.Git // the checkout's
	checkout  string
	top       string // of the workspace
	workspace *workspace.Workspace

	editable Editable
	listings map[string]string // what git tracks in the checkout, by folder
	err      error             // the first failure to ask git
}

// move gives the path from the top of the tree that an absolute path stands for, if it is to be moved.
func (m *mover) move(abs string) (rel string, ok bool) {
	// By its spelling alone, since a host does not have the checkout.
	rel, ok = m.inCheckout(abs)
	if ok && m.workspace.Tracked(rel) {
		return rel, true
	}
	resolved, err := filepath.EvalSymlinks(abs)
	if err != nil {
		return "", false
	}
	rel, ok = m.inCheckout(resolved)
	return rel, ok && (m.workspace.Tracked(rel) || m.trackedInCheckout(rel))
}

func (m *mover) inCheckout(abs string) (rel string, ok bool) {
	rel, err := filepath.Rel(m.checkout, abs)
	return rel, err == nil && filepath.IsLocal(rel)
}

// trackedInCheckout is for a path that the tested tree lacks, as an older
// commit may. The checkout's must not stand in for it.
func (m *mover) trackedInCheckout(rel string) bool {
	// One listing serves .venv and .venv/bin.
	outermost := rel
	for path.Dir(outermost) != "." && !m.workspace.Tracked(path.Dir(outermost)) {
		outermost = path.Dir(outermost)
	}
	listing, known := m.listings[outermost]
	if !known {
		out, err := m.git.Run(m.ctx, "", "ls-files", "-z", "--", ":(literal)"+outermost)
		if err != nil && m.err == nil {
			m.err = fmt.Errorf("ask whether %s is tracked: %w", outermost, err)
		}
		if m.listings == nil {
			m.listings = map[string]string{}
		}
		listing = "\x00" + out
		m.listings[outermost] = listing
	}
	return strings.Contains(listing, "\x00"+rel+"\x00") || strings.Contains(listing, "\x00"+rel+"/")
}

// describe names moved paths as they were.
func (m *mover) describe(moved []string) string {
	const shown = 3
	var names []string
	for _, rel := range moved[:min(len(moved), shown)] {
		names = append(names, filepath.Join(m.checkout, rel))
	}
	return phrase.AndMore(names, len(moved)-len(names))
}
