package service

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/odu-ci/odu/odu/api"
)

type handler[In, Out any] = func(context.Context, In) (Out, error)

// explained tells the caller when the machine is the cause of a handler's error.
// Any other error stays an internal fault.
func explained[In, Out any](s *Service, handle handler[In, Out]) handler[In, Out] {
	return func(ctx context.Context, in In) (Out, error) {
		out, err := handle(ctx, in)
		return out, explain(s.Catalog.Root(), err)
	}
}

// explain turns an error that the machine caused into a refusal that names the cause and
// the way out. It returns any other error as it is.
func explain(stateFolder string, err error) error {
	is := func(causes ...error) bool {
		return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
	}
	switch {
	case err == nil || isRefusal(err):
		return err
	case is(syscall.EMFILE, syscall.ENFILE):
		return api.Refuse(api.LaunchFailed, "%v; start fewer runs at once, "+
			"or run `odu web --upgrade` from a shell with a higher `ulimit -Hn`", err)
	case is(syscall.ENOMEM, syscall.EAGAIN):
		return api.Refuse(api.LaunchFailed, "%v; this machine is out of memory or processes, "+
			"so repeat the request when it is less busy", err)
	case !is(syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, syscall.EFBIG, syscall.EIO, fs.ErrPermission):
		return err
	}
	const wayOut = "make room or fix its permissions, then repeat the request"
	if failure, ok := errors.AsType[*fs.PathError](err); ok && !strings.HasPrefix(failure.Path, stateFolder) {
		return api.Refuse(api.LaunchFailed, "%v; %s", err, wayOut)
	}
	return api.Refuse(api.LaunchFailed, "the state folder cannot be written: %v; %s", err, wayOut).
		Suggest("odu", "doctor")
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*api.Refusal](err)
	return ok
}
