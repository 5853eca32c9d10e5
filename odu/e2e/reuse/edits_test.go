//go:build linux

package reuse_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
	"github.com/odu-ci/odu/odu/internal/worker"
)

// content is a program for both the shell and Python, and always of one size.
func (s *story) content() string {
	return fmt.Sprintf(`#!/bin/sh
echo=%d
"""echo" $echo #"""
`, s.random.IntN(8))
}

// editFile changes something under top, and says what. Any step may find its way blocked, which is then no edit.
func (s *story) editFile(top string) string {
	path := filepath.Join(top, s.aim(top))
	other := filepath.Join(top, drawPath(s.random))
	// Through a link, an edit could leave the places that it is meant for.
	for _, p := range []string{path, other} {
		if resolved, err := filepath.EvalSymlinks(filepath.Dir(p)); err == nil && resolved != filepath.Dir(p) {
			_ = os.Remove(filepath.Dir(p))
		}
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	info, err := os.Lstat(path)
	isFile := err == nil && info.Mode().IsRegular()
	kind := pick(s.random, strings.Fields("write write write hide empty remove chmod link move folder"))
	switch {
	case kind == "hide" && isFile: // the same size, time and inode
		_ = os.WriteFile(path, []byte(s.content()), 0)
		_ = os.Chtimes(path, time.Time{}, info.ModTime())
	case kind == "empty" && isFile:
		_ = os.Truncate(path, 0)
	case kind == "chmod" && isFile:
		_ = os.Chmod(path, info.Mode()^0o111)
	case kind == "remove":
		_ = os.RemoveAll(path)
	case kind == "link":
		_ = os.RemoveAll(path)
		_ = os.Symlink(pick(s.random, []string{"a", "b", "sub", "sub/a", "../lib", "../lib/a", "nothing"}), path)
	case kind == "move":
		_ = os.Rename(path, other)
	case kind == "folder":
		_ = os.RemoveAll(path)
		_ = os.Mkdir(path, 0o755)
		_ = os.WriteFile(filepath.Join(path, "a"), []byte(s.content()), 0o644)
	default:
		_ = os.RemoveAll(path)
		_ = os.WriteFile(path, []byte(s.content()), pick(s.random, []os.FileMode{0o644, 0o755}))
	}
	return kind + " " + path
}

// aim mostly picks a path that some recipe names, or one in a folder that it names.
func (s *story) aim(top string) string {
	prefix := " "
	if top == s.away {
		prefix = "$AWAY/"
	}
	justfile := strings.ReplaceAll(s.pipeline.justfile(), "(", " ")
	for range 8 {
		path := drawPath(s.random)
		if strings.Contains(justfile, prefix+path) || strings.Contains(justfile, prefix+filepath.Dir(path)+" ") {
			return path
		}
	}
	return drawPath(s.random)
}

// editProgram changes which program a name on the PATH, or a script's first line, leads to.
func (s *story) editProgram() string {
	path := filepath.Join(s.away, pick(s.random, []string{"bin1/tool", "bin2/tool", "bin1/interpreter"}))
	_ = os.Remove(path)
	if s.random.IntN(4) > 0 {
		s.w.Write(path, fmt.Sprintf("#!/bin/sh\necho %d\n", s.random.IntN(8)))
	}
	return "replace " + path
}

// harm damages one of the files that Odu keeps for reuse, or an output that is still in the workspace.
func (s *story) harm() string {
	s.w.Quiet()
	var paths []string
	for _, top := range []string{"reuse", "workspaces"} {
		_ = filepath.WalkDir(filepath.Join(s.w.State, top), func(path string, entry fs.DirEntry, err error) error {
			mine := strings.Contains(path, "/"+filepath.Base(s.repo.Dir)+"-")
			if err == nil && mine && entry.Type().IsRegular() &&
				(strings.Contains(path, "/reuse/") || strings.Contains(path, "/out/")) {
				paths = append(paths, path)
			}
			return nil
		})
	}
	if len(paths) == 0 {
		return "harm nothing"
	}
	path := pick(s.random, paths)
	text, err := os.ReadFile(path)
	odutest.Check(s.w.T, err)
	switch n := s.random.IntN(4); {
	case n == 0 || len(text) == 0:
		err = os.Remove(path)
	case n == 1:
		err = os.Truncate(path, int64(len(text)/2))
	case n == 2:
		err = os.WriteFile(path+".stray", text, 0o600)
	default:
		text[s.random.IntN(len(text))] ^= 1
		err = os.WriteFile(path, text, 0)
	}
	odutest.Check(s.w.T, err)
	return "harm " + path
}

// killWatcher edits a file, and kills the worker at some moment of the run that follows.
func (s *story) killWatcher() string {
	what := s.editFile(s.repo.Dir)
	started := s.repo.Start(api.StartInput{NoStrict: true, NoCache: s.random.IntN(2) == 0, ExpectedSHA: s.head})
	time.Sleep(time.Duration(s.random.IntN(120)) * time.Millisecond)
	for _, p := range s.w.Processes(worker.Command, "--local") {
		_ = syscall.Kill(p.PID, syscall.SIGKILL) // it may have ended
	}
	s.w.Settle(started.RunID)
	s.w.Quiet()
	return what + ", and kill the worker"
}

// edit makes one change, and says whether it is one that no recipe can notice.
func (s *story) edit() (what string, unrelated bool) {
	s.strict = false
	switch n := s.random.IntN(40); {
	case n < 17:
		return s.editFile(s.repo.Dir), false
	case n < 22:
		return s.editFile(s.away), false
	case n < 24:
		return s.editProgram(), false
	case n < 26:
		name := pick(s.random, []string{"FIRST", "SECOND"})
		s.w.Setenv(name, fmt.Sprint(s.random.IntN(3)))
		return "set " + name, false
	case n < 27:
		s.pipeline.drawBody(s.random, pick(s.random, s.pipeline))
		s.repo.Write("justfile", s.pipeline.justfile())
		return "redraw a recipe:\n" + s.pipeline.justfile(), false
	case n < 29:
		s.repo.Git("add", "-A") // git stash refuses a tracked path that is now behind a link
		s.repo.Git("reset", "-q", "--hard")
		s.repo.Write("justfile", s.pipeline.justfile())
		return "go back to the last commit", false
	case n < 31:
		return s.harm(), false
	case n < 32:
		return s.killWatcher(), false
	case n < 33:
		s.w.Setenv("TMUX_PANE", fmt.Sprint(s.random.Int()))
		return "use another terminal", true
	case n < 35:
		s.repo.Commit(nil)
		s.head, s.strict = s.repo.SHA(), true
		return "commit", true
	}
	s.repo.Write(pick(s.random, []string{"README.md", "docs/a", "docs/b", "NEWS"}), fmt.Sprint(s.random.Int()))
	return "edit the docs", true
}
