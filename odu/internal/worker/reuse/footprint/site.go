// Package footprint turns what the watcher reports into a recipe's inputs and outputs,
// and tells later whether those inputs are still the same.
package footprint

import (
	"bytes"
	"crypto/sha256"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// CommitVariable differs for every commit, so it counts only for a recipe that names it.
const CommitVariable = "ODU_SHA"

// Site is the workspace of one lane, as all of its nodes share it. Set the exported
// fields first; after that it is safe for concurrent use. Its paths hold no links.
type Site struct {
	// Top is the top of the tree, and Home the workspace's folder around it. Paths in Home are
	// named from Top, so that one workspace's records serve another.
	Top, Home string
	// Checkout is the user's own tree, if it is on this machine.
	Checkout string
	// Stores gives the folders and files that are neither inputs nor outputs.
	Stores func() []string
	// Tracked reports whether a path is part of the tested content.
	Tracked func(name string) bool
	// Warm reports whether odu:keep or odu:copy covers a path.
	Warm func(name string) bool
	// Salt keeps a digest from confirming a guess at a secret.
	Salt []byte

	order   atomic.Uint32
	present atomic.Pointer[sync.Map] // State by name, for checks
	digests sync.Map                 // digest by stamp

	mu     sync.Mutex
	makers map[string][]string // the nodes that made a path, by its name
}

// Path is the absolute path for the name of an input or output.
func (s *Site) Path(name string) string {
	if strings.HasPrefix(name, "/") {
		return name
	}
	return s.Top + "/" + name
}

// name is the reverse of Path.
func (s *Site) name(path string) string {
	if rest, ok := strings.CutPrefix(path, s.Top+"/"); ok {
		return rest
	}
	if path == s.Home || strings.HasPrefix(path, s.Home+"/") {
		name, _ := filepath.Rel(s.Top, path) // both are absolute
		return name
	}
	return path
}

// InTree reports whether a name is of a path in the workspace's tree.
func InTree(name string) bool {
	return !strings.HasPrefix(name, "/") && name != ".." && !strings.HasPrefix(name, "../")
}

// TreeFirst orders the names of paths in the tree before all others.
func TreeFirst(a, b string) int {
	switch {
	case InTree(a) == InTree(b):
		return 0
	case InTree(a):
		return -1
	}
	return 1
}

// Next numbers the changes to the tree, so that they can be undone from last to first.
func (s *Site) Next() uint32 { return s.order.Add(1) }

// Claim notes that a node makes a path, and reports whether another node did so before.
func (s *Site) Claim(name, node string) (shared bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.makers == nil {
		s.makers = map[string][]string{}
	}
	s.addMaker(name, node)
	// A node that finds a folder there may not ask to make it, and yet it would have, had it been first.
	for folder := filepath.Dir(name); folder != "."; folder = filepath.Dir(folder) {
		if len(s.makers[folder]) > 0 {
			s.addMaker(folder, node)
		}
	}
	return s.makers[name][0] != node
}

// ClaimFolders is for a node whose writes nobody saw. It may have filled any folder that the others have made.
func (s *Site) ClaimFolders(node string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.makers {
		if Look(s.Path(name)).Kind == Folder {
			s.addMaker(name, node)
		}
	}
}

func (s *Site) addMaker(name, node string) {
	if !slices.Contains(s.makers[name], node) {
		s.makers[name] = append(s.makers[name], node)
	}
}

// Claimed reports whether any node has claimed a path.
func (s *Site) Claimed(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.makers[name]) > 0
}

// A View is the site as one node sees it.
type View struct {
	*Site
	Node string
	// Before has the nodes that may run before this one.
	Before map[string]bool
	// Last says that no node comes after it.
	Last bool
}

// MadeBeside reports whether only nodes that run beside this one made a path.
// The node might as well have run before them, so it cannot rely on the path.
func (v View) MadeBeside(name string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	beside := false
	for _, maker := range v.makers[name] {
		if v.Before[maker] {
			return false
		}
		beside = beside || maker != v.Node
	}
	return beside && !v.Tracked(name)
}

// bytecodeFolder is a store outside the workspace: Python checks each of its files against the source.
const bytecodeFolder = "__pycache__"

// NewHash starts a salted hash.
func (s *Site) NewHash() hash.Hash {
	sum := sha256.New()
	sum.Write(s.Salt)
	return sum
}

// Digest is a salted hash of text.
func (s *Site) Digest(text string) string {
	sum := sha256.Sum256(append(slices.Clip(s.Salt), text...))
	return string(sum[:digestSize])
}

const digestSize = 16

type digest struct {
	sum         string // "" if the file cannot be read
	namesCommit bool
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// digest hashes a file or a link's target, which was just seen in this state.
func (s *Site) digest(path string, state State) digest {
	if known, ok := s.digests.Load(state.Stamp); ok {
		return known.(digest)
	}
	var d digest
	if state.Kind == Link {
		target, _ := os.Readlink(path) // the next look tells if it has gone
		d.sum = s.Digest(target)
	} else {
		d = s.digestFile(path)
	}
	if lookSettled(path) != state {
		return digest{}
	}
	s.digests.Store(state.Stamp, d)
	return d
}

func (s *Site) digestFile(path string) digest {
	file, err := os.Open(path)
	if err != nil {
		return digest{}
	}
	defer file.Close()
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	sum := s.NewHash()
	var d digest
	// The end of each piece is kept, so that the name is found across two.
	for kept := 0; ; {
		n, err := file.Read(buffer[kept:])
		sum.Write(buffer[kept : kept+n])
		piece := buffer[:kept+n]
		d.namesCommit = d.namesCommit || bytes.Contains(piece, []byte(CommitVariable))
		kept = copy(buffer[:], piece[max(0, len(piece)-len(CommitVariable)):])
		if err == io.EOF {
			d.sum = string(sum.Sum(nil)[:digestSize])
			return d
		}
		if err != nil {
			return digest{}
		}
	}
}
