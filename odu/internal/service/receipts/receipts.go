// Package receipts makes requests safe to repeat. A receipt is stored before a
// request does anything, and gets the answer afterwards, so a repeat after any
// crash either finds the answer or knows exactly what to look for.
package receipts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/format"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/crashpoint"
	"github.com/odu-ci/odu/odu/internal/sys/durable"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// Store is a folder of receipts. Any number of goroutines and processes may use one at once.
type Store struct {
	dir string
	// locks has a file for each request that is under way, or was when its process died.
	locks string
}

// Open prepares the store in dir.
func Open(dir string) (*Store, error) {
	s := &Store{dir: dir, locks: dir + ".open"}
	return s, errors.Join(os.MkdirAll(s.dir, 0o700), os.MkdirAll(s.locks, 0o700))
}

// Plan is what a request set out to do.
type Plan struct {
	// Target is the run that a retry, a cancel or a report is about, or that a check joins.
	Target string `json:"target,omitzero"`
	// Launch is the run that it creates, with the id minted for it.
	Launch *run.Manifest `json:"launch,omitzero"`
}

// Receipt is one request's record. Its holder has the request's lock.
type Receipt struct {
	Format int    `json:"format"`
	ID     string `json:"requestId"`
	Verb   string `json:"verb"`
	Digest string `json:"inputSha256"`
	// Plan is nil until Begin.
	Plan    *Plan          `json:"plan,omitzero"`
	Answer  jsontext.Value `json:"answer,omitzero"`
	Refusal *api.Refusal   `json:"refusal,omitzero"`

	path string
}

// Begin stores the plan. It must come before anything that a repeat must not do twice.
func (r *Receipt) Begin(plan Plan) error {
	r.Plan = &plan
	err := durable.WriteJSON(r.path, r)
	crashpoint.At("receipt.begun")
	return err
}

// Join marks a request that an existing run answers. It does nothing that a repeat must not
// do twice, so only its answer is stored.
func (r *Receipt) Join(runID string) { r.Plan = &Plan{Target: runID} }

// Withdraw forgets a begun request that turned out to do nothing.
func (r *Receipt) Withdraw() error {
	if r.Plan == nil {
		return nil
	}
	r.Plan = nil
	return os.Remove(r.path)
}

// Refuse makes a refusal the request's lasting answer, and returns it.
func (r *Receipt) Refuse(refusal *api.Refusal) error {
	r.Refusal = refusal
	_ = durable.WriteJSON(r.path, r) // a repeat comes to the same refusal from the plan
	return refusal
}

// Resolve stores the answer of a begun request.
func (r *Receipt) Resolve(answer any) {
	// If this fails the receipt stays pending, and a repeat finds the answer in the journal.
	text, err := json.Marshal(answer, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return
	}
	r.Answer = text
	if r.Plan.Launch != nil {
		r.Plan = &Plan{Target: r.Plan.Launch.ID}
	}
	if durable.WriteJSON(r.path, r) != nil {
		r.Answer = nil
	}
}

func (r *Receipt) pending() bool { return r.Plan != nil && r.Answer == nil && r.Refusal == nil }

// Do carries out a request once. act is called for a new request, and again,
// with its Plan set, for one that was begun and never answered. A request for which
// act calls neither Begin nor Join leaves no receipt.
func Do[Out any](
	ctx context.Context, s *Store, id, verb string, input any, act func(*Receipt) (Out, error),
) (out Out, replayed bool, err error) {
	text, err := json.Marshal(input, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return out, false, err
	}
	sum := sha256.Sum256(text)
	digest := hex.EncodeToString(sum[:])

	lock, err := filelock.Wait(ctx, filepath.Join(s.locks, id))
	if err != nil {
		return out, false, err
	}
	r, err := s.read(id)
	defer s.unlock(lock, r)
	replayed = r.Plan != nil
	switch {
	case err != nil:
		return out, false, err
	case replayed && (r.Verb != verb || r.Digest != digest):
		return out, false, api.Refuse(api.RequestConflict,
			"request %s was a %s with other input; repeat that input exactly, or use a new requestId", id, r.Verb)
	case r.Refusal != nil:
		return out, true, r.Refusal
	case r.Answer != nil:
		return out, true, json.Unmarshal(r.Answer, &out)
	}
	r.Verb, r.Digest = verb, digest
	out, err = act(r)
	if err == nil && r.Plan != nil {
		crashpoint.At("receipt.acted")
		r.Resolve(out)
		crashpoint.At("receipt.answered")
	}
	return out, replayed, err
}

func (s *Store) read(id string) (*Receipt, error) {
	r := &Receipt{Format: api.StorageVersion, ID: id, path: filepath.Join(s.dir, id)}
	data, err := os.ReadFile(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	if err := format.Decode(data, r); err != nil {
		return r, api.Refuse(api.RequestUnresolved, "the receipt of request %s cannot be read (%v); "+
			"list the runs to see what it did, then use a new requestId", id, err)
	}
	return r, nil
}

func (s *Store) unlock(lock *filelock.Lock, r *Receipt) {
	if !r.pending() {
		_ = os.Remove(filepath.Join(s.locks, r.ID)) // Reconcile takes what is left
	}
	lock.Release()
}

// Reconcile offers each receipt that a crash left pending to settle, which
// resolves it if the journals show that it was carried out.
func (s *Store) Reconcile(settle func(*Receipt)) error {
	entries, err := os.ReadDir(s.locks)
	for _, entry := range entries {
		lock, err := filelock.Try(filepath.Join(s.locks, entry.Name()))
		if err != nil {
			continue // it is under way in another process
		}
		r, err := s.read(entry.Name())
		if err == nil && r.pending() {
			settle(r)
		}
		s.unlock(lock, r)
	}
	return err
}

// Launching lists the runs that requests under way or pending may still create.
func (s *Store) Launching() map[string]bool {
	ids := map[string]bool{}
	entries, _ := os.ReadDir(s.locks)
	for _, entry := range entries {
		if r, err := s.read(entry.Name()); err == nil && r.pending() && r.Plan.Launch != nil {
			ids[r.Plan.Launch.ID] = true
		}
	}
	return ids
}

// Prune removes the receipts that were last written before a time.
func (s *Store) Prune(before time.Time) error { return durable.RemoveOlder(s.dir, before) }
