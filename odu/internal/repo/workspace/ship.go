package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Inventory is what a host's mirror holds, so that it is not sent again.
type Inventory struct {
	Tips map[string][]string `json:"tips,omitzero"`
	LFS  []string            `json:"lfs,omitzero"`
}

// Ship sends what the host with this inventory lacks of c, as named parts. It
// calls open for each part, and closes that writer before it opens the next.
func (s Store) Ship(ctx context.Context, env environ.Env, c Content, has Inventory, open func(part string) io.WriteCloser) error {
	m := s.mirror(env, c)
	mf, err := m.manifest(c.Key)
	if err != nil {
		return err
	}
	sendFile := func(part, path string) error {
		in, err := os.Open(path)
		if err != nil {
			return err
		}
		defer in.Close()
		out := open(part)
		_, err = io.Copy(out, in)
		return errors.Join(err, out.Close())
	}
	for _, g := range mergedGroups(mf.Modules) {
		if fresh, _ := g.against(has.Tips[g.name]); len(fresh) == 0 {
			continue
		}
		out := open("pack-" + g.name)
		err := m.pack(ctx, m.git(), g, has.Tips[g.name], out)
		if err := errors.Join(err, out.Close()); err != nil {
			return err
		}
	}
	sent := make(map[string]bool, len(has.LFS))
	for _, oid := range has.LFS {
		sent[oid] = true
	}
	for _, mod := range mf.Modules {
		for _, oid := range mod.LFS {
			if !sent[oid] {
				sent[oid] = true
				if err := sendFile("lfs-"+oid, lfsPath(m.path("lfs"), oid)); err != nil {
					return err
				}
			}
		}
	}
	return sendFile("manifest", m.path("contents", c.Key))
}

// Receive makes sure that this machine's mirror holds c, and pins it. If it
// does not yet, fetch must put each part that Ship sends for the inventory into
// a file of that name in dir.
func (s Store) Receive(ctx context.Context, env environ.Env, c Content, fetch func(has Inventory, dir string) error) error {
	m, err := lockMirror(ctx, env, s.mirror(env, c).dir)
	if err != nil {
		return err
	}
	defer m.lock.Release()
	if !m.has(c.Key) {
		dir, err := m.scratch()
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if err := fetch(m.inventory(), dir); err != nil {
			return err
		}
		if err := m.unpack(ctx, c.Key, dir); err != nil {
			return fmt.Errorf("store the content on the host: %w", err)
		}
	}
	// A host does not learn when runs expire, so a pin marks the content's last use.
	return m.pin(c.Key, c.Key)
}

func (m *mirror) inventory() Inventory {
	has := Inventory{Tips: map[string][]string{}}
	for _, path := range children(m.path("tips")) {
		has.Tips[filepath.Base(path)] = m.tips(filepath.Base(path))
	}
	for _, path := range m.lfsFiles() {
		has.LFS = append(has.LFS, filepath.Base(path))
	}
	return has
}

func (m *mirror) unpack(ctx context.Context, key, dir string) error {
	mf, err := readManifest(filepath.Join(dir, "manifest"))
	if err == nil {
		err = m.create(mf.Format)
	}
	for _, path := range children(dir) {
		if err != nil {
			break
		}
		switch kind, name, _ := strings.Cut(filepath.Base(path), "-"); {
		case kind == "pack":
			err = m.indexPack(ctx, path)
		case kind == "lfs" && isLFSName(name):
			err = m.storeLFS(name, path)
		}
	}
	for _, g := range mergedGroups(mf.Modules) {
		if err == nil {
			err = m.addTips(g)
		}
	}
	if err != nil {
		return err
	}
	return m.publish(key, mf)
}

func (m *mirror) indexPack(ctx context.Context, path string) error {
	pack, err := os.Open(path)
	if err != nil {
		return err
	}
	defer pack.Close()
	return m.git().stream(ctx, pack, nil, "index-pack", "--stdin", "--fix-thin")
}
