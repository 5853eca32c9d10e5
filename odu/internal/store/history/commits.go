package history

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// Each commit has a file with a line for each of its runs: its seq and its id.
// It spares a start from searching the catalog.

func (c *Catalog) commitPath(sha string) string { return filepath.Join(c.root, "commits", sha) }

// NextSeq numbers a new run of a commit: one more than the highest so far, and than taken.
func (c *Catalog) NextSeq(ctx context.Context, sha, id string, taken int) (int, error) {
	lock, err := filelock.Wait(ctx, c.commitPath(sha))
	if err != nil {
		return 0, err
	}
	defer lock.Release()
	text, err := io.ReadAll(lock.File())
	if err != nil {
		return 0, err
	}
	for _, seq := range parseCommit(text) {
		taken = max(taken, seq)
	}
	return taken + 1, appendSeq(lock.File(), taken+1, id)
}

// KeepSeq records the number that an imported run already has.
func (c *Catalog) KeepSeq(ctx context.Context, sha, id string, seq int) error {
	lock, err := filelock.Wait(ctx, c.commitPath(sha))
	if err != nil {
		return err
	}
	defer lock.Release()
	return appendSeq(lock.File(), seq, id)
}

func appendSeq(file *os.File, seq int, id string) error {
	if _, err := file.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	// The line break comes first, so that a torn line never swallows the next.
	_, err := fmt.Fprintf(file, "\n%d %s", seq, id)
	return err
}

func parseCommit(text []byte) map[string]int {
	seqs := map[string]int{}
	for line := range strings.Lines(string(text)) {
		var seq int
		var id string
		if _, err := fmt.Sscan(line, &seq, &id); err == nil {
			seqs[id] = seq
		}
	}
	return seqs
}

// Overtaken reports whether a newer run of the same commit and justfile has a
// status of its own for a node, which an older one must not replace.
func (c *Catalog) Overtaken(m *run.Manifest, node string) bool {
	text, _ := os.ReadFile(c.commitPath(m.SHA)) // no file, no newer run
	for id, seq := range parseCommit(text) {
		if seq <= m.Seq {
			continue
		}
		newer, err := c.Read(id)
		if err != nil {
			continue
		}
		other, n := newer.Manifest, newer.Node(node)
		if other.Options.Posts && other.Repo == m.Repo && other.Folder == m.Folder && n != nil && n.Posted() {
			return true
		}
	}
	return false
}
