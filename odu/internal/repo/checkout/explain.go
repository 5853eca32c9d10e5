package checkout

import (
	"context"
	"errors"
	"os/exec"
	"syscall"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/git"
)

// ErrNoCommit says that a repository's HEAD has no commit yet.
var ErrNoCommit = errors.New("it has no commit")

var errNoWorkTree = errors.New("it has no work tree")

// explain turns a failure to read the checkout at dir into a refusal. It gives
// advice only for a cause that it has recognised, and else git's own words.
func explain(ctx context.Context, dir string, err error) error {
	refuse := func(format string, args ...any) *api.Refusal { return api.Refuse(api.CheckoutRefused, format, args...) }
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return refuse("Odu needs git; install it: %v", errors.Unwrap(err))
	case git.Killed(err):
		return refuse("git was ended while it read %s (%v); try again", dir, err)
	case errors.Is(err, syscall.EMFILE) || git.Said(err, "Too many open files"):
		return refuse("cannot read %s, since Odu has too many open files (%v). Start fewer runs at once, "+
			"or run `odu web --upgrade` from a shell with a higher `ulimit -Hn`", dir, err)
	case git.Said(err, "not a git repository (or any"):
		return refuse("%s is not in a git repository. Run Odu inside a repository's working tree; "+
			"`git init` makes one", dir).Because(api.NoRepository, dir)
	case errors.Is(err, errNoWorkTree) || git.Said(err, "must be run in a work tree"):
		return refuse("%s is a bare repository or a .git folder; run Odu in a work tree", dir)
	case errors.Is(err, ErrNoCommit):
		return refuse("the repository at %s has no commit yet; commit something first", dir)
	default:
		return refuse("cannot read the repository at %s: %v", dir, err)
	}
}
