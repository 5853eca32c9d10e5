package registry

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/fsnotify/fsnotify"
)

// Watch finds the runs that other processes create, change or delete from now on.
func (r *Registry) Watch() error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	context.AfterFunc(r.ctx, func() { watcher.Close() })
	announcements := r.catalog.Announcements()
	// The state folder itself tells when the catalog's folders are deleted and made again.
	if err := errors.Join(watcher.Add(announcements), watcher.Add(filepath.Dir(announcements))); err != nil {
		return err
	}
	r.takeAnnouncements() // Index sees these runs
	go r.followChanges(watcher)
	return nil
}

func (r *Registry) followChanges(watcher *fsnotify.Watcher) {
	announcements := r.catalog.Announcements()
	for {
		select {
		case event, open := <-watcher.Events:
			switch {
			case !open:
				return
			case event.Name == r.catalog.RunsDir() && event.Has(fsnotify.Remove|fsnotify.Rename):
				r.dropDeleted()
			case event.Name == announcements && event.Has(fsnotify.Create):
				_ = watcher.Add(announcements) // if it is gone again, another event follows
			case filepath.Dir(event.Name) != announcements || event.Has(fsnotify.Remove):
				continue
			}
		case <-watcher.Errors: // events were dropped, but their files are there
		}
		for _, id := range r.takeAnnouncements() {
			r.Refresh(id)
		}
	}
}

// takeAnnouncements removes the announcements, and lists their runs.
func (r *Registry) takeAnnouncements() (ids []string) {
	dir := r.catalog.Announcements()
	entries, _ := os.ReadDir(dir) // with the folder gone there is nothing to find
	for _, entry := range entries {
		_ = os.Remove(filepath.Join(dir, entry.Name())) // at worst we look twice
		ids = append(ids, entry.Name())
	}
	return ids
}

func (r *Registry) dropDeleted() {
	for _, row := range slices.Concat(r.Rows()) {
		if !r.catalog.Has(row.RunID) {
			r.Refresh(row.RunID)
		}
	}
}
