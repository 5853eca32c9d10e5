package diagnose

import (
	"path"
	"slices"
	"strings"
)

var (
	// nixCopy is where Nix keeps its copy of the checkout.
	nixCopy = lazy(`^(?:/.*/store/\w{32}-source|/build/(?:\w{32}-)?source)/`)
	// nixFolder is Nix's copy of one folder, which keeps its name.
	nixFolder = lazy(`^/.*/store/\w{32}-([^/]+/.+)`)
	// goImportPath is how -trimpath names a file of the main module; others have an @.
	goImportPath = lazy(`^\w[\w-]*\.[\w.-]+/[^@]+\.go$`)
	// installedCopy is a file of a Python package, which tox or pip may have installed from the checkout.
	installedCopy = lazy(`/(?:site|dist)-packages/(\w+/.+)`)
	// libraryFolder holds other people's code, or a test's scratch files.
	libraryFolder = lazy(`^/(?:usr/(?:lib|lib64|local|include|share|bin)|opt|nix|rustc|lib|etc|tmp|var|private)/|`,
		`/(?:node_modules|site-packages|dist-packages|vendor|gems|go[\d.]*/src|python[\d.]+)/|/\.|@`)
)

// A placer turns the paths that tools print into paths from the checkout's root.
type placer struct {
	Options
	// failedLine is the line of the justfile that just blames, or 0.
	failedLine int

	byName  map[string][]string // the checkout's files by base name; nil until needed
	sources map[string][]string // the lines of the files that have been read
}

// knows reports whether a printed path may mean a file of the checkout.
func (p *placer) knows(file string) bool { return len(p.candidates(file)) > 0 }

// candidates lists the checkout's files that a printed path may mean. A tool
// prints paths from its own working folder, so those are all that end with it.
func (p *placer) candidates(file string) []string {
	if file == "" {
		return nil
	}
	file = path.Clean(strings.TrimPrefix(file, "file://"))
	if !p.unlisted() && len(p.named(file)) == 0 {
		return nil
	}
	file = nixCopy().ReplaceAllString(file, "")
	if path.IsAbs(file) || installedCopy.is(file) {
		return p.absoluteCandidates(file)
	}
	if p.unlisted() {
		return []string{path.Join(p.Recipe.Dir, file)}
	}
	var fitting []string
	for _, candidate := range p.named(file) {
		if strings.HasSuffix("/"+candidate, "/"+withoutParents(file)) {
			fitting = append(fitting, candidate)
		}
	}
	if fitting == nil && goImportPath.is(file) {
		return best(p.named(file), func(candidate string) int { return sharedEnding(candidate, file) })
	}
	if fitting == nil && strings.HasSuffix(file, ".go") {
		return p.inGoModules(file)
	}
	return fitting
}

// inGoModules reads an import path whose module has no dot in its name. Only a go.mod
// tells that from a path of the standard library.
func (p *placer) inGoModules(file string) []string {
	var fitting []string
	for _, candidate := range p.named(file) {
		for _, goMod := range p.named("go.mod") {
			inside, isBelow := strings.CutPrefix(candidate, strings.TrimSuffix(goMod, "go.mod"))
			module, fits := strings.CutSuffix(file, "/"+inside)
			if isBelow && fits && p.declaresModule(goMod, module) {
				fitting = append(fitting, candidate)
			}
		}
	}
	return fitting
}

func (p *placer) declaresModule(goMod, module string) bool {
	return slices.ContainsFunc(p.source(goMod), func(text string) bool {
		words := strings.Fields(text)
		return len(words) >= 2 && words[0] == "module" && strings.Trim(words[1], `"`) == module
	})
}

func (p *placer) absoluteCandidates(file string) []string {
	if m := installedCopy.match(file); m != nil {
		return slices.DeleteFunc(slices.Clone(p.named(file)), func(candidate string) bool {
			return candidate != m[1] && !strings.HasSuffix("/"+candidate, "/src/"+m[1])
		})
	}
	inside := p.relative(file)
	if inside != file {
		if p.unlisted() || slices.Contains(p.named(inside), inside) {
			return []string{inside}
		}
		return nil
	}
	if m := nixFolder.match(file); m != nil && !p.unlisted() {
		return p.candidates(m[1])
	}
	// A container sees the checkout under a root of its own, such as /app.
	var fitting []string
	for _, candidate := range p.named(file) {
		root, ok := strings.CutSuffix(file, "/"+candidate)
		// A bare name fits too much, unless that root is short.
		distinct := strings.Contains(candidate, "/") || strings.Count(root, "/") <= 1 || root == "/usr/src/app"
		if ok && distinct && !libraryFolder.is(root+"/") {
			fitting = append(fitting, candidate)
		}
	}
	return best(fitting, func(candidate string) int { return len(candidate) })
}

// named lists the checkout's files that have file's base name.
func (p *placer) named(file string) []string {
	p.list()
	return p.byName[path.Base(file)]
}

// unlisted reports that the checkout's files are not known, so that paths must be believed.
func (p *placer) unlisted() bool {
	p.list()
	return len(p.byName) == 0
}

func (p *placer) list() {
	if p.byName != nil || p.Files == nil {
		return
	}
	p.byName = map[string][]string{}
	for _, file := range p.Files() {
		name := path.Base(file)
		p.byName[name] = append(p.byName[name], file)
	}
}

// relative takes the workspace out of every path in text.
func (p *placer) relative(text string) string {
	root := strings.TrimSuffix(p.Workspace, "/")
	if root == "" || !strings.Contains(text, root) {
		return text
	}
	// macOS keeps /tmp and /var under /private, and tools print either form.
	for _, prefix := range []string{"file:///private", "file://", "/private", ""} {
		text = strings.ReplaceAll(text, prefix+root+"/", "")
	}
	return text
}

func withoutParents(file string) string {
	for strings.HasPrefix(file, "../") {
		file = file[len("../"):]
	}
	return file
}

// sharedEnding counts the last path elements that a and b have in common.
func sharedEnding(a, b string) int {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	slices.Reverse(as)
	slices.Reverse(bs)
	n := 0
	for n < len(as) && n < len(bs) && as[n] != "" && as[n] == bs[n] {
		n++
	}
	return n
}

// best keeps the files with the highest score.
func best(files []string, score func(string) int) []string {
	var kept []string
	highest := 0
	for _, file := range files {
		n := score(file)
		if n > highest {
			kept, highest = nil, n
		}
		if n == highest {
			kept = append(kept, file)
		}
	}
	return kept
}

// prefer keeps the files for which ok holds, or all of them if it holds for none.
func prefer(files []string, ok func(string) bool) []string {
	if len(files) < 2 {
		return files
	}
	return best(files, func(file string) int {
		if ok(file) {
			return 1
		}
		return 0
	})
}
