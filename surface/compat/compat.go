// Package compat finds the changes to an exposure that would break its clients.
// Commit a description of what you have released, and hold the code to it:
//
//	var update = flag.Bool("update", false, "rewrite the description")
//
//	func TestCompatible(t *testing.T) {
//		compat.Check(t, Public, "testdata/api.json", *update)
//	}
//
// Additions pass, with no new description. Update it at each release, so that they are held too.
package compat

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/internal/wire"
	"github.com/odu-ci/odu/surface/schemas"
)

// Check fails t once for each breaking change in e since the description at path.
// With update it then rewrites the description, unless something broke: only a
// new major version of the surface allows that.
func Check(t testing.TB, e *surface.Exposure, path string, update bool) {
	t.Helper()
	current, err := Describe(e)
	if err != nil {
		t.Fatal(err)
	}
	committed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && update {
		committed = current
	} else if err != nil {
		t.Fatalf("%v; to write the first description, run this test with its update flag", err)
	}
	changes, err := Compare(committed, current)
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	broken := false
	for _, change := range changes {
		switch {
		case !change.NewMajor:
			broken = true
			t.Errorf("breaking change: %s", change)
		case !update:
			t.Errorf("%s: run this test with its update flag, to hold the new version", change)
		}
	}
	if broken {
		t.Log("Undo these changes, or raise the surface's major version and update " + path)
	} else if update {
		write(t, path, current)
	}
}

func write(t testing.TB, path string, text []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, text, 0o644); err != nil {
		t.Fatal(err)
	}
}

type description struct {
	Surfaces    map[string]*described `json:"surfaces"`
	Attachments bool                  `json:"attachments,omitzero"`
}

type described struct {
	Version  string                        `json:"version"`
	Members  map[string]member             `json:"members"`
	Refusals map[string]*jsonschema.Schema `json:"refusals,omitempty"`
}

type member struct {
	Kind    surface.Kind       `json:"kind"`
	Mutates bool               `json:"mutates,omitzero"`
	NoKeys  bool               `json:"noKeys,omitzero"`
	Input   *jsonschema.Schema `json:"input"`
	Output  *jsonschema.Schema `json:"output"`
}

// Describe returns what clients may rely on in e, as JSON. Documentation is left out.
func Describe(e *surface.Exposure) ([]byte, error) {
	d := description{Surfaces: map[string]*described{}, Attachments: e.TakesAttachments()}
	for _, m := range e.Members() {
		if err := m.Check(); err != nil {
			return nil, err
		}
		name := m.Surface().Name()
		if d.Surfaces[name] == nil {
			d.Surfaces[name] = describeSurface(m.Surface())
		}
		d.Surfaces[name].Members[m.Name] = member{
			Kind: m.Kind, Mutates: m.Mutates, NoKeys: m.NoKeys,
			Input: withoutDocs(m.InputSchema()), Output: withoutDocs(m.OutputSchema()),
		}
	}
	text, err := json.MarshalIndent(d, "", " ")
	return append(text, '\n'), err
}

func describeSurface(s *surface.Surface) *described {
	d := &described{Version: s.Version(), Members: map[string]member{}, Refusals: map[string]*jsonschema.Schema{}}
	for _, r := range s.Refusals() {
		d.Refusals[r.Tag] = withoutDocs(r.Schema)
	}
	return d
}

func withoutDocs(s *jsonschema.Schema) *jsonschema.Schema {
	out := schemas.Map(s, withoutDocs)
	out.Title, out.Description, out.Examples = "", "", nil
	return out
}

// A Change is one difference that can break a client.
type Change struct {
	// Where names a member and the place within it, such as `job.add input "retry.limit"`.
	Where string
	What  string
	// NewMajor marks a new major version. It stands for all other changes to that
	// surface, since older clients are then refused when they connect.
	NewMajor bool
}

func (c Change) String() string { return c.Where + ": " + c.What }

// Compare returns the breaking changes between two results of [Describe].
func Compare(before, after []byte) ([]Change, error) {
	var was, now description
	if err := errors.Join(json.Unmarshal(before, &was), json.Unmarshal(after, &now)); err != nil {
		return nil, fmt.Errorf("not a description of an exposure: %w", err)
	}
	if err := errors.Join(was.check(), now.check()); err != nil {
		return nil, err
	}
	var found changes
	sameMajors := true
	for _, name := range slices.Sorted(maps.Keys(was.Surfaces)) {
		old, current := was.Surfaces[name], now.Surfaces[name]
		switch {
		case current == nil:
			found.add("surface "+name, "it is no longer exposed")
		case wire.MajorVersion(old.Version) != wire.MajorVersion(current.Version):
			sameMajors = false
			what := fmt.Sprintf("its version went from %s to %s", old.Version, current.Version)
			found = append(found, Change{Where: "surface " + name, What: what, NewMajor: true})
		default:
			found.compareSurfaces(old, current)
		}
	}
	if was.Attachments && !now.Attachments && sameMajors {
		found.add("the exposure", "it no longer takes attachments")
	}
	return found, nil
}

// check refuses other JSON, which would hold the code to nothing.
func (d description) check() error {
	complete := d.Surfaces != nil
	for _, s := range d.Surfaces {
		complete = complete && s != nil && len(s.Members) > 0
	}
	if !complete {
		return errors.New("not a description of an exposure: it lists no members")
	}
	return nil
}

type changes []Change

func (c *changes) add(where, format string, args ...any) {
	*c = append(*c, Change{Where: where, What: fmt.Sprintf(format, args...)})
}

func (c *changes) compareSurfaces(was, now *described) {
	for _, name := range slices.Sorted(maps.Keys(was.Members)) {
		old := was.Members[name]
		current, exposed := now.Members[name]
		switch {
		case !exposed:
			c.add(name, "the %s was removed", old.Kind)
			continue
		case current.Kind != old.Kind:
			c.add(name, "its kind changed from %s to %s", old.Kind, current.Kind)
			continue
		case current.Mutates && !old.Mutates:
			c.add(name, "it is no longer read-only")
		case current.NoKeys && !old.NoKeys:
			c.add(name, "its keys can no longer be listed")
		}
		c.compareSchemas(name+" input", true, old.Input, current.Input)
		c.compareSchemas(name+" output", false, old.Output, current.Output)
	}
	for _, tag := range slices.Sorted(maps.Keys(was.Refusals)) {
		if now.Refusals[tag] == nil {
			c.add("refusal "+tag, "it was removed")
		} else {
			c.compareSchemas("refusal "+tag, false, was.Refusals[tag], now.Refusals[tag])
		}
	}
}
