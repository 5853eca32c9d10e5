package worker

import (
	"context"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/repo/redirect"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/traits"
)

// adoptCaller makes recipes inherit what a child of the run's caller would. On
// a host they inherit from its login. Call it before any file is checked out.
func (s *server) adoptCaller(l *lane) {
	spec := &l.spec
	if !s.remote {
		wrap, notes := traits.Adopt(spec.Env)
		spec.Wrap = slices.Concat(wrap, spec.Wrap)
		l.sayAll(notes)
	}
	if dropped := spec.Env.Get(environ.Dropped); dropped != "" {
		l.say("dropped from the remembered environment, since what they name is gone: %s", dropped)
	}
	spec.Env = spec.Env.Without(traits.Variable, environ.Dropped)
}

// leadToWorkspace changes whatever in env would lead recipes to the user's checkout.
func (s *server) leadToWorkspace(ctx context.Context, l *lane, env environ.Env) (environ.Env, error) {
	if l.spec.InPlace {
		return env, nil
	}
	checkout := l.spec.Checkout
	if s.remote {
		_, checkout, _ = strings.Cut(checkout, ":") // it starts with the caller's machine
	}
	env, editable, notes, err := redirect.Env(ctx, env, checkout, s.place)
	l.editable = editable
	l.sayAll(notes)
	return env, err
}

// guardCheckout has the tasks watched that may still import from the checkout,
// so that reading an untested file there gives neither a pass nor a failure.
func (l *lane) guardCheckout(graph *pipeline.Graph) {
	if l.editable == (redirect.Editable{}) {
		return
	}
	for i, task := range graph.Tasks {
		_, source := l.runner.Inputs(task)
		if task.Cache == "" && l.editable.MayReachCheckout(source) && !strings.Contains(source, "odu:cache=false") {
			graph.Tasks[i].Cache = pipeline.CacheNever
		}
	}
}

func (l *lane) sayAll(notes []string) {
	for _, note := range notes {
		l.say("%s", note)
	}
}
