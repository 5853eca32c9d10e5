package mirror

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/git"
)

// borrowing lets g read the user's objects. Only commands that write packs may use
// it: writing a loose object that the user also has would touch the user's copy.
func borrowing(g git.Git, repo *checkout.Repository) git.Git {
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(repo.CommonDir, "objects"))
	return g.WithEnv(`GIT_ALTERNATE_OBJECT_DIRECTORIES="` + quoted + `"`)
}

// copyHistory brings in what mod reaches and the mirror lacks.
func (m *mirror) copyHistory(ctx context.Context, repo *checkout.Repository, mod Module) error {
	for _, g := range mod.groups() {
		missing, known := g.against(m.tips(g.name))
		if len(missing) == 0 {
			continue
		}
		var err error
		if g.name == wholeTrees {
			err = m.fillTree(ctx, repo, mod.Commit)
		} else {
			err = m.pack(ctx, borrowing(m.git(), repo), g, missing, known)
		}
		if err != nil {
			return err
		}
		if err := m.addTips(g.name, missing); err != nil {
			return err
		}
	}
	return nil
}

// copySoundHistory is for when copyHistory has failed. A crash can leave a ref
// whose object is gone, and that must not stop every run, so it tries again
// without such refs. If there are none, failure stands.
func (m *mirror) copySoundHistory(
	ctx context.Context, repo *checkout.Repository, mod Module, failure error,
) (Module, error) {
	out, err := borrowing(m.git(), repo).Run(ctx, git.JoinLines(mod.revisions()), "cat-file", "--batch-check")
	if err != nil {
		return mod, failure
	}
	absent := map[string]bool{}
	for _, line := range git.Lines(out) {
		if oid, ok := strings.CutSuffix(line, " missing"); ok {
			absent[oid] = true
		}
	}
	switch {
	case absent[mod.Commit] && mod.Path != "":
		return mod, missingSubmodule(mod.Path, mod.Commit)
	case absent[mod.Commit] || len(absent) == 0:
		return mod, failure
	}
	mod.Refs = filterRefs(mod.Refs, func(oid, _ string) bool { return !absent[oid] })
	return mod, m.copyHistory(ctx, repo, mod)
}

// fillTree completes the tree of a partial clone's commit, one level of missing
// objects at a time.
func (m *mirror) fillTree(ctx context.Context, repo *checkout.Repository, commit string) error {
	previous := ""
	for {
		out, err := m.git().Run(ctx, "", "rev-list", "--objects", "--quiet", "--missing=print", "--no-walk", commit)
		missing := strings.ReplaceAll(out, "?", "")
		switch {
		case err != nil || missing == "":
			return err
		case missing == previous:
			return errors.New("the partial clone's remote did not send the files of this commit")
		}
		err = m.copyObjects(ctx, repo, missing)
		if git.Said(err, "from promisor remote") || git.Said(err, "unable to read") {
			return api.Refuse(api.CheckoutRefused, "%s is a partial clone that lacks files of the commit under test, "+
				"and they could not be fetched (%v). Check that its remote can be reached without a prompt",
				repo.Git.Dir(), err)
		}
		if err != nil {
			return err
		}
		previous = missing
	}
}

// copyObjects brings in objects by name, one a line. With the user's
// configuration git fetches those that a partial clone lacks, into the mirror.
func (m *mirror) copyObjects(ctx context.Context, repo *checkout.Repository, oids string) error {
	g := borrowing(repo.Git, repo).WithEnv("GIT_OBJECT_DIRECTORY=" + m.path("objects"))
	_, err := g.Run(ctx, oids, "pack-objects", "--quiet", m.packPrefix())
	return err
}
