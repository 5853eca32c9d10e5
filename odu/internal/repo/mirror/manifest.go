package mirror

import (
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
)

// Manifest describes one content.
type Manifest struct {
	Format string `json:"format"` // sha1 or sha256
	// Modules starts with the repository itself, and a submodule follows its parent.
	Modules []Module `json:"modules"`
	// Snapshot says that the content is a working tree's, so it may hold edits that nobody committed.
	Snapshot bool `json:"snapshot,omitzero"`
}

// Module is one repository of a content, as it was when the content was captured.
// Names of refs are bytes, since they need not be UTF-8.
type Module struct {
	Path   string `json:"path,omitzero"` // from the top of the workspace
	Commit string `json:"commit"`
	// Branch is the branch that HEAD is on, if any. It points at Commit, whatever Refs says.
	Branch       []byte     `json:"branch,omitzero"`
	Refs         []byte     `json:"refs,omitzero"`         // lines of "OID NAME"
	SymbolicRefs []byte     `json:"symbolicRefs,omitzero"` // lines of "TARGET NAME"
	Config       git.Config `json:"config,omitzero"`
	Origin       string     `json:"origin,omitzero"`
	Shallow      string     `json:"shallow,omitzero"`
	Partial      bool       `json:"partial,omitzero"`
	// Excludes is the patterns that the user has git ignore beside those of .gitignore files.
	Excludes []byte `json:"excludes,omitzero"`
	// Attributes changes when any .gitattributes file does.
	Attributes string   `json:"attributes,omitzero"`
	LFS        []string `json:"lfs,omitzero"`
	// Submodules gives the origin of each direct submodule, by name.
	Submodules map[string]string `json:"submodules,omitzero"`
}

// Manifest reads the description of content that this machine has captured or received.
func (s Store) Manifest(c Content) (Manifest, error) {
	m := s.open(nil, c)
	return readManifest(m.path("contents", m.keyOf(c)))
}

// keyOf is the key under which the mirror has c, or would receive it. A host
// gets fewer refs, so its manifest must not be taken for that of a run of its own.
func (m *mirror) keyOf(c Content) string {
	if m.has(c.Key) {
		return c.Key
	}
	return c.Key + "-received"
}

func (m *mirror) has(key string) bool { return key != "" && disk.Exists(m.path("contents", key)) }

func readManifest(path string) (Manifest, error) {
	var manifest Manifest
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	if err != nil {
		return Manifest{}, fmt.Errorf("read the content's manifest: %w", err)
	}
	for i, mod := range manifest.Modules {
		// The first release stored no settings but the origin.
		if len(mod.Config) == 0 && mod.Origin != "" {
			manifest.Modules[i].Config = mod.Config.
				With("remote.origin.url", mod.Origin).
				With("remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
		}
	}
	return manifest, nil
}

// publish records a content whose objects are all here.
func (m *mirror) publish(key string, manifest Manifest) error {
	data, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	return renameio.WriteFile(m.path("contents", key), data, 0o600)
}
