package worker

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
	"github.com/odu-ci/odu/odu/internal/worker/mask"
	"github.com/odu-ci/odu/surface"
)

// The coordinator has a failure's log. What else a diagnosis needs is on the
// lane's machine, which is also the only one that knows what to mask.

// maxSource is how much of a source file is read.
const maxSource = 1 << 20

type evidenceName struct {
	Name string `json:"name"`
}

type evidenceFile struct {
	Missing bool   `json:"missing,omitzero"`
	Text    string `json:"text,omitzero"`
}

var (
	describeRecipe = surface.NewProcedure[evidenceName, diagnose.Recipe](workerSurface, "recipe.describe",
		"Give a recipe's masked text, and the folder that it starts in.")
	readSource = surface.NewProcedure[evidenceName, evidenceFile](workerSurface, "file.read",
		"Give the masked text of a file in the workspace.")
	findFile = surface.NewProcedure[evidenceName, evidenceFile](workerSurface, "file.find",
		"Say whether a path from the workspace's top is missing.")
)

// Recipe describes a recipe for a diagnosis. If the worker does not answer, it has only the justfile's folder.
func (l *Lane) Recipe(ctx context.Context, namepath string) diagnose.Recipe {
	recipe, err := describeRecipe.Call(ctx, l.link.client, evidenceName{namepath})
	if err != nil {
		return diagnose.Recipe{Dir: l.JustDir}
	}
	return recipe
}

// Source gives the masked text of a file in the workspace, or "" if it cannot be read.
func (l *Lane) Source(ctx context.Context, file string) string {
	answer, _ := readSource.Call(ctx, l.link.client, evidenceName{file}) // a diagnosis does without
	return answer.Text
}

// Lacks reports whether a path from the workspace's top is known not to exist.
func (l *Lane) Lacks(ctx context.Context, file string) bool {
	answer, _ := findFile.Call(ctx, l.link.client, evidenceName{file}) // a diagnosis does without
	return answer.Missing
}

// serveEvidence serves the three procedures, and returns them.
func (s *server) serveEvidence(srv *surface.Server) []surface.Grant {
	describeRecipe.Serve(srv, withLane(s, (*lane).describe))
	readSource.Serve(srv, withLane(s, (*lane).readSource))
	findFile.Serve(srv, withLane(s, func(l *lane, file string) (evidenceFile, error) {
		_, err := os.Stat(filepath.Join(l.top, file))
		return evidenceFile{Missing: errors.Is(err, fs.ErrNotExist)}, nil
	}))
	return []surface.Grant{describeRecipe, readSource, findFile}
}

func withLane[T any](s *server, answer func(*lane, string) (T, error)) func(context.Context, evidenceName) (T, error) {
	return func(_ context.Context, in evidenceName) (result T, err error) {
		l := s.lane.Load()
		if l == nil {
			return result, plainly(errNotSetUp)
		}
		result, err = answer(l, in.Name)
		return result, plainly(err)
	}
}

func (l *lane) describe(namepath string) (diagnose.Recipe, error) {
	body := l.runner.Body(namepath)
	dir, dirErr := filepath.Rel(l.top, body.Dir)
	source, sourceErr := filepath.Rel(l.top, body.Source)
	recipe := diagnose.Recipe{Dir: text(dir), Justfile: text(source), Script: body.Script}
	secrets, err := l.allSecrets()
	if err != nil {
		return diagnose.Recipe{}, err
	}
	for _, line := range body.Lines {
		recipe.Body = append(recipe.Body, text(mask.String(line, secrets)))
	}
	return recipe, errors.Join(dirErr, sourceErr)
}

// readSource refuses a link or a pipe, which a recipe may have put in a file's place.
func (l *lane) readSource(file string) (evidenceFile, error) {
	root, err := os.OpenRoot(l.top)
	if err != nil {
		return evidenceFile{}, err
	}
	defer root.Close()
	info, err := root.Lstat(file)
	if err != nil || !info.Mode().IsRegular() {
		return evidenceFile{}, err
	}
	f, err := root.Open(file)
	if err != nil {
		return evidenceFile{}, err
	}
	defer f.Close()
	secrets, err := l.allSecrets()
	if err != nil {
		return evidenceFile{}, err
	}
	data, err := io.ReadAll(io.LimitReader(f, maxSource))
	// A secret that the limit cuts would not be found, so only whole lines are kept.
	if len(data) == maxSource {
		data = data[:bytes.LastIndexByte(data, '\n')+1]
	}
	plain := diagnose.Plain([]byte(mask.String(string(data), secrets)))
	return evidenceFile{Text: mask.String(plain, secrets)}, err
}
