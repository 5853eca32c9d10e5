package worker

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/store/runfiles"
	"github.com/odu-ci/odu/odu/internal/worker/artifact"
	"github.com/odu-ci/odu/odu/internal/worker/mask"
	"github.com/odu-ci/odu/surface"
)

// These send files under their SHA-256, and then a report on them.
var (
	sendArtifacts = surface.NewStream[artifactGlobs, filePiece](workerSurface, "artifacts",
		"Send the files that these globs cover.")
	sendChanges = surface.NewStream[surface.Empty, filePiece](workerSurface, "changes",
		"Send a patch of what recipes have changed in the workspace.")
)

type artifactGlobs struct {
	Globs []string `json:"globs"`
}

// Artifacts puts the files that globs cover into store, and lists them.
func (l *Lane) Artifacts(ctx context.Context, globs []string, store runfiles.Store) ([]api.ArtifactFile, error) {
	var files []api.ArtifactFile
	err := l.receiveProducts(sendArtifacts.Scan(ctx, l.link.client, artifactGlobs{globs}), store, &files)
	return files, err
}

// Changes puts a patch of what recipes have changed into store. If they changed nothing, the result is empty.
func (l *Lane) Changes(ctx context.Context, store runfiles.Store) (run.Changes, error) {
	l.link.wake()
	var changes run.Changes
	err := l.receiveProducts(sendChanges.Scan(ctx, l.link.client, surface.Empty{}), store, &changes)
	if changes.Patch != "" && !runfiles.IsName(changes.Patch) {
		return run.Changes{}, errors.New("the worker named a patch that it did not send")
	}
	return changes, err
}

func (l *Lane) receiveProducts(pieces iter.Seq2[filePiece, error], store runfiles.Store, report any) error {
	var reportText bytes.Buffer
	err := receiveFiles(pieces, func(name string) (io.WriteCloser, error) {
		if name == reportFile {
			return nopCloser{&reportText}, nil
		}
		return store.Create(name)
	})
	if err != nil {
		return l.link.explain(err)
	}
	return json.Unmarshal(reportText.Bytes(), report)
}

func (s *server) serveProducts(srv *surface.Server) []surface.Grant {
	sendArtifacts.Serve(srv, s.sendArtifacts)
	sendChanges.Serve(srv, s.sendChanges)
	return []surface.Grant{sendArtifacts, sendChanges}
}

func (s *server) sendArtifacts(ctx context.Context, in artifactGlobs, send func(filePiece) error) error {
	l := s.lane.Load()
	if l == nil {
		return plainly(errNotSetUp)
	}
	secrets, err := l.allSecrets()
	if err != nil {
		return plainly(err)
	}
	files, err := s.artifactSource(l, secrets).Collect(ctx, in.Globs, func(name string, content io.Reader) error {
		return sendWhole(send, name, content)
	})
	if err != nil {
		return plainly(err)
	}
	return sendReport(send, files)
}

func (s *server) artifactSource(l *lane, secrets []string) artifact.Source {
	source := artifact.Source{Top: l.top, Dir: l.justDir, Secrets: secrets, Scratch: l.just.Env.Get("TMPDIR")}
	if s.place != nil {
		source.Scratch = s.place.Scratch
		for _, name := range s.place.Copied() {
			// A recipe may have changed the copy, or moved it.
			source.Private = append(source.Private, filepath.Join(l.top, name), filepath.Join(l.spec.Checkout, name))
		}
	}
	return source
}

func (s *server) sendChanges(ctx context.Context, _ surface.Empty, send func(filePiece) error) error {
	l := s.lane.Load()
	if l == nil || s.place == nil {
		return sendReport(send, run.Changes{})
	}
	found, changesErr := s.place.Changes(ctx)
	if len(found.Paths) == 0 && changesErr == nil {
		return sendReport(send, run.Changes{})
	}
	secrets, err := l.allSecrets()
	if err != nil {
		return plainly(err)
	}
	// These go into answers of a bounded size.
	shown := func(s string, length int) string { return fmt.Sprintf("%.*s", length, text(mask.String(s, secrets))) }
	var changes run.Changes
	changes.Files = len(found.Paths)
	for _, path := range found.Paths[:min(len(found.Paths), run.MaxChangedPaths)] {
		changes.Paths = append(changes.Paths, shown(path, 200))
	}
	err = cmp.Or(changesErr, checkForSecrets(found.Readable, secrets))
	if err == nil && found.Readable != found.Patch { // it has binary files
		err = checkPacked(ctx, s.artifactSource(l, secrets), found.Paths)
	}
	if err != nil {
		changes.Withheld = shown(err.Error(), 600)
		return sendReport(send, changes)
	}
	sum := sha256.Sum256([]byte(found.Patch))
	changes.Patch = hex.EncodeToString(sum[:])
	if err := sendWhole(send, changes.Patch, strings.NewReader(found.Patch)); err != nil {
		return err
	}
	return sendReport(send, changes)
}

// checkForSecrets names the files of a patch whose sections hold a secret.
func checkForSecrets(patch string, secrets []string) error {
	holdsSecret := func(text string) bool { return mask.String(text, secrets) != text }
	if patch == "" || !holdsSecret(patch) {
		return nil
	}
	var names []string
	for _, section := range runfiles.Sections(patch) {
		if holdsSecret(section) {
			_, name, _ := strings.Cut(runfiles.Header(section), " b/")
			names = append(names, name)
		}
	}
	return fmt.Errorf("it holds a secret, in %s", some(slices.Compact(names)))
}

// checkPacked names the first of the changed files that must be withheld for what is packed in it.
func checkPacked(ctx context.Context, source artifact.Source, paths []string) error {
	for _, name := range paths {
		file, err := os.OpenFile(filepath.Join(source.Top, name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if err != nil {
			continue // it was removed, or is a link
		}
		why := source.CheckPacked(ctx, file)
		file.Close()
		if why != "" {
			return fmt.Errorf("%s: %s", name, why)
		}
	}
	return nil
}

func sendWhole(send func(filePiece) error, name string, content io.Reader) error {
	file := sendFile(send, name)
	if _, err := io.Copy(file, content); err != nil {
		return plainly(err)
	}
	return file.Close()
}

func sendReport(send func(filePiece) error, report any) error {
	file := sendFile(send, reportFile)
	if err := json.MarshalWrite(file, report); err != nil {
		return plainly(err)
	}
	return file.Close()
}
