// Package artifact picks, from a workspace, the files that odu:artifact names.
package artifact

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/runfiles"
	"github.com/odu-ci/odu/odu/internal/worker/mask"
)

// Source is where a node's artifacts come from.
type Source struct {
	Top     string // the real path of the workspace's top
	Dir     string // the justfile's folder, from Top
	Secrets []string
	// Private is files that are never taken, under whatever name.
	Private []string
	// Scratch is a folder for a temporary file.
	Scratch string
}

// Collect lists the files that globs cover. It gives each content that may
// leave this machine to send, once, under its SHA-256.
func (s Source) Collect(
	ctx context.Context, globs []string, send func(name string, content io.Reader) error,
) ([]api.ArtifactFile, error) {
	names, more := s.find(globs)
	if len(names) == 0 {
		return nil, nil
	}
	c, err := s.newCollector()
	if err != nil {
		return nil, err
	}
	defer c.close()
	var files []api.ArtifactFile
	sent := map[string]bool{}
	for _, name := range names {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		file := c.examine(ctx, name)
		files = append(files, file)
		if file.Withheld != "" || sent[file.SHA256] {
			continue
		}
		sent[file.SHA256] = true
		if err := send(file.SHA256, io.NewSectionReader(c.copy, 0, file.Bytes)); err != nil {
			return nil, err
		}
	}
	if more {
		why := fmt.Sprintf("a node keeps at most %d files; put them in an archive", api.MaxArtifacts)
		files = append(files, api.ArtifactFile{Path: "(further files)", Withheld: why})
	}
	return files, nil
}

type collector struct {
	Source
	root *os.Root
	// copy holds the file last examined. A background process could
	// change the file itself after the search for secrets.
	copy    *os.File
	room    int64
	private privateFiles
}

func (s Source) newCollector() (*collector, error) {
	root, err := os.OpenRoot(s.Top)
	if err != nil {
		return nil, err
	}
	c := &collector{Source: s, root: root, room: api.MaxArtifactBytes, private: s.privateFiles()}
	c.copy, err = os.CreateTemp(s.Scratch, "odu-artifact-")
	if err != nil {
		root.Close()
		return nil, err
	}
	_ = os.Remove(c.copy.Name()) // it is private, and a workspace's scratch folder is emptied anyway
	return c, nil
}

func (c *collector) close() {
	c.root.Close()
	c.copy.Close()
}

// examine decides on one file, and leaves its content in c.copy.
func (c *collector) examine(ctx context.Context, name string) api.ArtifactFile {
	file := api.ArtifactFile{Path: mask.String(name, c.Secrets)}
	switch {
	case !utf8.ValidString(name):
		file.Path = strings.ToValidUTF8(file.Path, "?")
		file.Withheld = "its name is not UTF-8"
	case file.Path != name:
		file.Withheld = "its name holds a secret"
	default:
		file.Withheld = mask.String(c.read(ctx, &file), c.Secrets)
	}
	if file.Withheld != "" {
		file.SHA256 = "" // that of a short secret would give it away
		return file
	}
	c.room -= file.Bytes
	return file
}

// read fills in what is known of a file, and says why it must be withheld, if it must.
func (c *collector) read(ctx context.Context, file *api.ArtifactFile) (why string) {
	resolved, err := filepath.EvalSymlinks(filepath.Join(c.Top, c.Dir, file.Path))
	if err != nil {
		return "it is a link that leads nowhere"
	}
	rel, _ := filepath.Rel(c.Top, resolved) // both are absolute
	if !runfiles.IsSafePath(rel) {
		return "a link leads out of the workspace, or into .git"
	}
	in, err := c.root.OpenFile(rel, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO would block
	if err != nil {
		return unreadable(err)
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return unreadable(err)
	}
	if !info.Mode().IsRegular() {
		return "it is not a file, or a link to one"
	}
	file.Bytes, file.Executable = info.Size(), info.Mode()&0o100 != 0
	if file.Bytes > c.room {
		return "a node keeps at most " + humanize.IBytes(api.MaxArtifactBytes)
	}
	sum := sha256.New()
	content := io.TeeReader(io.LimitReader(in, file.Bytes), io.MultiWriter(sum, io.NewOffsetWriter(c.copy, 0)))
	search := newSearch(c.Secrets)
	size, err := io.Copy(search, content)
	file.Bytes, file.SHA256 = size, hex.EncodeToString(sum.Sum(nil))
	switch {
	case err != nil:
		return unreadable(err)
	case c.private.have(size, file.SHA256):
		return "it is an odu:copy file"
	case search.found():
		return "it holds a secret"
	default:
		return c.checkPacked(ctx, io.NewSectionReader(c.copy, 0, size), c.private)
	}
}

func unreadable(err error) string {
	if failure, ok := err.(*fs.PathError); ok { //nolint:errorlint // its path is known to the reader
		err = failure.Err
	}
	return fmt.Sprintf("it cannot be copied: %v", err)
}
