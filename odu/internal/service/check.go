package service

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/service/receipts"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// check is the rest of a start with check set. m is prepared, and capture is nil if it
// is also captured, as when the request was cut short before.
func (s *Service) check(
	ctx context.Context, env environ.Env, in api.StartInput, r *receipts.Receipt,
	m *run.Manifest, capture func(context.Context) error,
) (out api.Started, err error) {
	lock, err := s.Catalog.LockCheck(ctx, m)
	if err != nil {
		return out, err
	}
	defer lock.Close()
	if s.Catalog.Has(m.ID) {
		return started(m), s.launched(r, m.ID)
	}
	earlier, err := s.occupy(ctx, lock, m)
	if err != nil {
		return out, err
	}
	if capture != nil {
		if err := capture(ctx); err != nil {
			return out, err
		}
		for _, id := range []string{earlier, in.JoinRun} {
			if same := s.sameCheck(id, m, env); same != nil {
				r.Join(same.ID)
				out = started(same)
				out.Joined = true
				return out, nil
			}
		}
		m.EnvDigest = s.envDigest(m, env)
		if err := s.begin(ctx, r, m); err != nil {
			return out, err
		}
	}
	// From here the request goes through whether or not its caller stays.
	ctx = context.WithoutCancel(ctx)
	if earlier != "" {
		if err := s.supersede(ctx, earlier, m, lock); err != nil {
			return out, err
		}
	}
	out = started(m)
	out.Replaced = earlier
	return out, s.launch(ctx, env, r, m, lock)
}

// sameCheck gives the manifest of the run id if that run does just what m would, and else nil.
func (s *Service) sameCheck(id string, m *run.Manifest, env environ.Env) *run.Manifest {
	if id == "" {
		return nil
	}
	candidate, err := s.registry.Open(id)
	if err != nil {
		return nil
	}
	candidate.CatchUp()
	whole := false
	candidate.View(func(state *history.State) { whole = !state.CutShort() })
	other := candidate.Manifest
	if !whole || work(other) != work(m) || other.EnvDigest != s.envDigest(other, env) {
		return nil
	}
	return other
}

// work is all of a manifest that bears on what a check does, in a form that can be compared.
func work(m *run.Manifest) string {
	scope := m.Scope
	scope.Selectors = nil // CheckScope has them, in order
	parts := []any{m.RepoRoot, m.Dir, m.Branch, m.ContentSHA, m.HostsSource, m.CheckScope(), scope, m.Options}
	text, _ := json.Marshal(parts, jsontext.AllowInvalidUTF8(true)) // plain data cannot fail
	return string(text)
}

// envDigest lets a later check learn whether it has the same environment, which is itself never stored.
// The odu:copy files are part of it, since the content leaves them out.
func (s *Service) envDigest(m *run.Manifest, env environ.Env) string {
	entries := env.Without(environ.SessionVariables...).Without("PWD") // a lane sets its own
	slices.Sort(entries)
	entries = append(entries, s.Launcher.StampCopies(m))
	sum := sha256.Sum256([]byte(m.ID + "\x00" + strings.Join(entries, "\x00")))
	return hex.EncodeToString(sum[:])
}
