package launcher

import (
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/mask"
)

// maxArgumentBytes keeps a run's scope small, as every answer about the run repeats it.
const maxArgumentBytes = 4096

// requestOf is what a start asks of the justfile, on all its platforms together.
func requestOf(root string, in api.StartInput) pipeline.Request {
	request := pipeline.Request{Root: root, Args: in.Args}
	for _, selector := range in.Selectors {
		name, _ := api.SplitNodeID(selector)
		request.Selectors = append(request.Selectors, name)
	}
	return request
}

// checkArguments refuses those that must not be stored, or that no process could be given. It quotes none.
func (s *survey) checkArguments(env environ.Env) error {
	args := s.request.Args
	if len(args) == 0 {
		return nil
	}
	if len(strings.Join(args, " ")) > maxArgumentBytes {
		return api.Refuse(api.BadInput,
			"the arguments are longer than %d bytes: put them in a file that the recipe reads", maxArgumentBytes)
	}
	secrets := slices.Concat(mask.Secrets(env, s.dotenvFiles), mask.Secrets(s.namedArguments, nil))
	for i, arg := range args {
		if strings.Contains(arg, "\x00") {
			return api.Refuse(api.BadInput, "argument %d holds a NUL byte, which no command line can carry", i+1)
		}
		if mask.String(arg, secrets) != arg {
			return api.Refuse(api.BadInput, "argument %d holds a secret, and arguments are stored and shown: "+
				"let the recipe read it from the environment", i+1)
		}
	}
	return nil
}
