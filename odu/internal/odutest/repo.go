package odutest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/odu-ci/odu/odu/api"
)

// Repo is a git checkout in a world.
type Repo struct {
	W   *World
	Dir string
}

// Repo makes a repository with one commit of these files.
func (w *World) Repo(files map[string]string) *Repo {
	w.T.Helper()
	w.mu.Lock()
	w.repos++
	name := fmt.Sprint("repo", w.repos)
	w.mu.Unlock()
	return w.RepoAt(filepath.Join(w.Dir, name), files)
}

// RepoAt is Repo in a folder of the test's choice.
func (w *World) RepoAt(dir string, files map[string]string) *Repo {
	w.T.Helper()
	(&Repo{w, w.Dir}).Git("init", "-q", "--template=", dir)
	r := &Repo{w, dir}
	r.Commit(files)
	return r
}

// Justfile makes a repository that has only a justfile, which may be indented as a whole.
func (w *World) Justfile(text string) *Repo {
	w.T.Helper()
	return w.Repo(map[string]string{"justfile": Dedent(text)})
}

// Dedent takes the first line's indentation off every line.
func Dedent(text string) string {
	text = strings.TrimLeft(text, "\n")
	indent := text[:len(text)-len(strings.TrimLeft(text, " \t"))]
	return strings.TrimRight(strings.ReplaceAll("\n"+text, "\n"+indent, "\n")[1:], " \t\n") + "\n"
}

// Git runs git, which must succeed, and gives its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.W.T.Helper()
	result := r.W.Run(r.W.Command(r.Dir, "git", args...))
	if result.Code != 0 {
		r.W.T.Fatalf("git %s: %v", strings.Join(args, " "), result)
	}
	return strings.TrimSpace(result.Stdout)
}

// Write writes a file of the working tree.
func (r *Repo) Write(name, text string) {
	r.W.T.Helper()
	r.W.Write(filepath.Join(r.Dir, name), text)
}

// Commit writes files, and commits the whole working tree.
func (r *Repo) Commit(files map[string]string) {
	r.W.T.Helper()
	for name, text := range files {
		r.Write(name, text)
	}
	r.Git("add", "-A")
	r.Git("commit", "-q", "--allow-empty", "-m", "Change the files")
}

// SHA is HEAD.
func (r *Repo) SHA() string { return r.Git("rev-parse", "HEAD") }

// Input fills in the checkout, the SHA and the request id, where in has none.
func (r *Repo) Input(in api.StartInput) api.StartInput {
	if in.ExpectedSHA == "" {
		in.ExpectedSHA = r.SHA()
	}
	in.Checkout, in.Request = cmp.Or(in.Checkout, r.Dir), cmp.Or(in.Request, Request())
	return in
}

// Start calls run_start with [Repo.Input], and must not be refused.
func (r *Repo) Start(in api.StartInput) api.Started {
	r.W.T.Helper()
	return Call(r.W, api.RunStart, r.Input(in))
}

// Run starts a run and waits for its end.
func (r *Repo) Run(in api.StartInput) api.Attention {
	r.W.T.Helper()
	return r.W.Settle(r.Start(in).RunID)
}
