package footprint

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A listing has the kind of each name in a folder. The kernel gives both, so `find -type f` examines nothing.
type listing map[string]Kind

// list reads a folder, less the names that do not count for this node.
func (v View) list(name string) listing {
	names := listing{}
	folder, err := os.Open(v.Path(name))
	if err != nil {
		return names
	}
	defer folder.Close()
	children, _ := folder.ReadDir(0) // the recipe gets no more than we do
	for _, child := range children {
		hidden := child.Name() == bytecodeFolder
		if InTree(name) {
			hidden = v.MadeBeside(filepath.Join(name, child.Name()))
		}
		if !hidden {
			names[child.Name()] = kindOf(child.Type())
		}
	}
	return names
}

func kindOf(mode fs.FileMode) Kind {
	switch {
	case mode.IsRegular():
		return File
	case mode.IsDir():
		return Folder
	case mode&fs.ModeSymlink != 0:
		return Link
	}
	return Special
}

// encode gives each name after one byte for its kind, and before a slash.
func (l listing) encode() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(l)) {
		text.WriteByte(byte(l[name]))
		text.WriteString(name)
		text.WriteByte('/')
	}
	return text.String()
}

func decodeListing(text string) listing {
	names := listing{}
	for item := range strings.SplitSeq(text, "/") {
		if item != "" {
			names[item[1:]] = Kind(item[0])
		}
	}
	return names
}

// namesBefore lists a folder as it would be without the recipe's own changes.
func (r *Recorder) namesBefore(folder *entry) string {
	name := r.view.name(folder.path())
	names := r.view.list(name)
	for _, e := range folder.children {
		if e.order == 0 {
			continue
		}
		delete(names, e.name)
		if e.before.Kind != Absent && !r.view.MadeBeside(filepath.Join(name, e.name)) {
			names[e.name] = e.before.Kind
		}
	}
	return names.encode()
}

// compareListing yields each name that differs, and reports whether yield wants more.
func (v View) compareListing(input Input, yield func(Difference) bool) bool {
	now := v.list(input.Name)
	if now.encode() == input.Content {
		return true
	}
	was := decodeListing(input.Content)
	all := maps.Clone(was)
	maps.Copy(all, now)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		how := changed
		switch {
		case was[name] == now[name]:
			continue
		case was[name] == Absent:
			how = added
		case now[name] == Absent:
			how = removed
		}
		if !yield(Difference{filepath.Join(input.Name, name), Read, how}) {
			return false
		}
	}
	return true
}
