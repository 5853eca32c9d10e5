package mirror

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Inventory is what a host's mirror holds, so that it is not sent again.
type Inventory struct {
	Tips map[string][]string `json:"tips,omitzero"`
	LFS  []string            `json:"lfs,omitzero"`
}

// Ship sends what the host with this inventory lacks of c, as named parts. It
// calls open for each part, and closes that writer before it opens the next.
func (s Store) Ship(
	ctx context.Context, env environ.Env, c Content, has Inventory, open func(part string) io.WriteCloser,
) error {
	m := s.open(env, c)
	manifest, err := s.Manifest(c)
	if err != nil {
		return err
	}
	for i, mod := range manifest.Modules {
		manifest.Modules[i], err = m.forHost(ctx, mod)
		if err != nil {
			return err
		}
	}
	send := func(part string, write func(out io.Writer) error) error {
		out := open(part)
		err := write(out)
		return errors.Join(err, out.Close())
	}
	for _, g := range mergedGroups(manifest.Modules) {
		missing, known := g.against(has.Tips[g.name])
		if len(missing) == 0 {
			continue
		}
		err := send("pack-"+g.name, func(out io.Writer) error { return m.packForHost(ctx, g, missing, known, out) })
		if err != nil {
			return err
		}
	}
	for _, oid := range has.missingLFS(manifest) {
		err := send("lfs-"+oid, func(out io.Writer) error { return copyFrom(lfsPath(m.path("lfs"), oid), out) })
		if err != nil {
			return err
		}
	}
	return send("manifest", func(out io.Writer) error { return json.MarshalWrite(out, manifest) })
}

// missingLFS names the manifest's LFS files that the host lacks, each once.
func (has Inventory) missingLFS(manifest Manifest) []string {
	seen := make(map[string]bool, len(has.LFS))
	for _, oid := range has.LFS {
		seen[oid] = true
	}
	var missing []string
	for _, mod := range manifest.Modules {
		for _, oid := range mod.LFS {
			if !seen[oid] {
				seen[oid] = true
				missing = append(missing, oid)
			}
		}
	}
	return missing
}

func copyFrom(path string, out io.Writer) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	_, err = io.Copy(out, in)
	return err
}

// Receive makes sure that this machine's mirror holds c, and pins it. If it
// does not yet, fetch must put each part that Ship sends for the inventory into
// a file of that name in dir.
func (s Store) Receive(
	ctx context.Context, env environ.Env, c Content, fetch func(has Inventory, dir string) error,
) error {
	m, err := s.lock(ctx, env, c)
	if err != nil {
		return err
	}
	defer m.lock.Release()
	key := m.keyOf(c)
	if !m.has(key) {
		dir, err := m.scratch()
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if err := fetch(m.inventory(), dir); err != nil {
			return err
		}
		if err := m.unpack(ctx, key, dir); err != nil {
			return fmt.Errorf("store the content on the host: %w", err)
		}
	}
	// A host does not learn when runs expire, so a pin marks the content's last use.
	return m.pin(key, key)
}

func (m *mirror) inventory() Inventory {
	has := Inventory{Tips: map[string][]string{}}
	for _, path := range disk.Children(m.path("tips")) {
		group := filepath.Base(path)
		has.Tips[group] = m.tips(group)
	}
	for _, path := range m.lfsFiles() {
		has.LFS = append(has.LFS, filepath.Base(path))
	}
	return has
}

// unpack stores the parts in dir.
func (m *mirror) unpack(ctx context.Context, key, dir string) error {
	manifest, err := readManifest(filepath.Join(dir, "manifest"))
	if err != nil {
		return err
	}
	if err := m.create(manifest.Format); err != nil {
		return err
	}
	parts, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if err := m.storePart(ctx, filepath.Join(dir, part.Name())); err != nil {
			return err
		}
	}
	if err := m.markComplete(mergedGroups(manifest.Modules)); err != nil {
		return err
	}
	return m.publish(key, manifest)
}

func (m *mirror) storePart(ctx context.Context, path string) error {
	kind, name, _ := strings.Cut(filepath.Base(path), "-")
	switch {
	case kind == "lfs" && isLFSName(name):
		return m.storeLFS(name, path)
	case kind == "pack":
		pack, err := os.Open(path)
		if err != nil {
			return err
		}
		defer pack.Close()
		return m.git().Stream(ctx, pack, nil, "index-pack", "--stdin", "--fix-thin")
	default:
		return nil
	}
}
