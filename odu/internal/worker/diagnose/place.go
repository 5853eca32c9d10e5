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
)

// A placer turns the paths that tools print into paths from the checkout's root.
type placer struct {
	Options
	byName map[string][]string // the checkout's files by base name; nil until needed
}

// place returns file's path in the checkout, and whether it is known to be
// there. A tool prints paths from its own working folder, which the log does
// not give, so a path is looked for under the justfile's folder and as the end
// of the checkout's paths. hint, such as a Go package or a pnpm folder, picks
// among several. What cannot be placed is returned as it was printed.
func (p *placer) place(file, hint string) (string, bool) {
	file = path.Clean(strings.TrimPrefix(file, "file://"))
	file = nixCopy().ReplaceAllString(file, "")
	if path.IsAbs(file) {
		if inside := p.relative(file); inside != file {
			return inside, p.Files == nil || slices.Contains(p.named(inside), inside)
		}
		if m := nixFolder.match(file); m != nil && p.Files != nil {
			if inside, known := p.place(m[1], hint); known {
				return inside, true
			}
		}
		return file, false
	}
	direct := path.Join(p.Dir, file)
	if p.Files == nil {
		return direct, true
	}
	ending := file
	for strings.HasPrefix(ending, "../") {
		ending = ending[len("../"):]
	}
	best, bestScore, tied := "", -1, false
	for _, candidate := range p.named(file) {
		var score int
		if folder, ok := strings.CutSuffix("/"+candidate, "/"+ending); ok {
			score = 4 * sharedEnding(folder, hint)
		} else if goImportPath.match(file) != nil {
			score = 4 * sharedEnding(candidate, file)
		} else {
			continue
		}
		switch {
		case candidate == direct:
			score += 2
		case strings.HasPrefix(candidate, p.Dir+"/"):
			score++
		}
		if score >= bestScore {
			best, bestScore, tied = candidate, score, score == bestScore
		}
	}
	if best == "" || tied {
		return file, tied
	}
	return best, true
}

func (p *placer) named(file string) []string {
	if p.byName == nil {
		p.byName = map[string][]string{}
		for _, f := range p.Files() {
			p.byName[path.Base(f)] = append(p.byName[path.Base(f)], f)
		}
	}
	return p.byName[path.Base(file)]
}

// relative takes the workspace out of every path in text.
func (p *placer) relative(text string) string {
	root := strings.TrimSuffix(p.Workspace, "/")
	if root == "" {
		return text
	}
	// macOS keeps /tmp and /var under /private, and tools print either form.
	for _, prefix := range []string{"file:///private", "file://", "/private", ""} {
		text = strings.ReplaceAll(text, prefix+root+"/", "")
	}
	return text
}

// sharedEnding counts the last path elements that a and b have in common.
func sharedEnding(a, b string) (n int) {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	for n < len(as) && n < len(bs) && as[len(as)-1-n] != "" && as[len(as)-1-n] == bs[len(bs)-1-n] {
		n++
	}
	return n
}

// folderBanner is how pnpm and make say where the next command runs.
var folderBanner = lazy(`^> \S*@\S* \S+ (/.+)$|^g?make(?:\[\d+\])?: Entering directory .(/.+)'$`)

// breakTie lets the last such banner choose, when several of the checkout's files fit f's path equally well.
func (w *window) breakTie(f *finding) {
	if f.File == "" || w.places.Files == nil {
		return
	}
	if file, known := w.places.place(f.File, f.hint); !known || slices.Contains(w.places.named(file), file) {
		return
	}
	if m := folderBanner.match(w.text(w.back(folderBanner.is))); m != nil {
		f.hint = m[1] + m[2]
	}
}
