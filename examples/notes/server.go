package main

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/attachment"
)

// A book is what is kept on disk, beside the attached files, which are named by their digests.
type book struct {
	Title string                           `json:"title"`
	Notes map[string]note                  `json:"notes"`
	Files map[string][]attachment.Manifest `json:"files"`
}

type store struct {
	dir   string
	files *surface.CollectionState[[]attachment.Manifest]

	mu    sync.Mutex
	saved book
}

// change saves an edit, or changes nothing.
func (s *store) change(edit func(*book) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := book{s.saved.Title, maps.Clone(s.saved.Notes), maps.Clone(s.saved.Files)}
	if err := edit(&next); err != nil {
		return err
	}
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(filepath.Join(s.dir, "notes.json"), data, 0o600); err != nil {
		return err
	}
	s.saved = next
	s.files.Replace(next.Files)
	return nil
}

func newServer(dir string) (*surface.Server, error) {
	s := &store{dir: dir, saved: book{"Notes", map[string]note{}, map[string][]attachment.Manifest{}}}
	data, err := os.ReadFile(filepath.Join(dir, "notes.json"))
	if err == nil {
		err = json.Unmarshal(data, &s.saved)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, err
	}

	srv := surface.NewServer(notebook, surface.WithInterceptors(logWrites))
	s.files = attachments.Serve(srv)
	s.files.Replace(s.saved.Files)
	attach.Serve(srv, s.attach)

	// A hook runs before its write is published, so nobody sees what was not saved.
	title.Serve(srv, s.saved.Title).OnWrite(func(_ context.Context, next string) error {
		return s.change(func(b *book) error { b.Title = next; return nil })
	})
	all := notes.Serve(srv)
	all.Replace(s.saved.Notes)
	all.OnWrite(s.write)

	words.Derive(srv, func() (count int) {
		for _, n := range all.All() {
			count += len(strings.Fields(n.Text))
		}
		return count
	}, all)
	return srv, nil
}

func (s *store) write(_ context.Context, key string, next surface.Item[note]) error {
	return s.change(func(b *book) error {
		b.Notes[key] = next.Value
		if !next.Present {
			delete(b.Notes, key)
			delete(b.Files, key)
		}
		return nil
	})
}

func (s *store) attach(_ context.Context, in upload) (added []attachment.Manifest, _ error) {
	err := s.change(func(b *book) error {
		if _, exists := b.Notes[in.Key]; !exists {
			return surface.Refuse("no_such_note", "there is no note %q; write it first", in.Key)
		}
		for _, file := range in.Files {
			if err := renameio.WriteFile(filepath.Join(s.dir, file.Manifest().Digest), file.Bytes(), 0o600); err != nil {
				return err
			}
			added = append(added, file.Manifest())
		}
		b.Files[in.Key] = slices.Concat(b.Files[in.Key], added)
		return nil
	})
	return added, err
}

// logWrites is an interceptor, so it sees the calls of every face.
func logWrites(ctx context.Context, call surface.Call, next func(context.Context) error) error {
	err := next(ctx)
	if call.Member.Mutates {
		slog.Info("write", "member", call.Member.Name, "face", surface.CallerFrom(ctx).Link, "ok", err == nil)
	}
	return err
}
