package diagnose

import (
	"path"
	"strconv"
	"strings"
)

var (
	// pathAndLine has the ways in which tools join a path to a line's number.
	pathAndLine = lazy("([^\\s:\"'`<>,=|]+)", `(?:\?[\w=&.]+)?(?:`,
		`:\[?|\(|#L| @ |`,                                // a.c:3, A.java:[3,1], a.ts(3,1), a.md#L3, a.lua @ 3
		`["'`, "`", `]?[,:]? ?(?:on |at )?\(?[Ll]ine:? `, // "a.py", line 3; a.pl line 3; a.php on line 3
		`)(\d+)`)
	// lineAndPath has the ways that put the number first.
	lineAndPath = lazy(`[Ll]ine (\d+)(?:, column \d+)? (?:of|in) (?:file )?["']?([^\s:"',]*[^\s:"',.])`)
	// dartFrame is also Sass's.
	dartFrame = lazy(`^\s*(\S+\.\w+) (\d+):\d+  `)
	// jvmFrame names a file by its package and its bare name.
	jvmFrame = lazy(`((?:[\w$]+\.)*)[\w$]+\.[^.(]+\((\w+\.(?:java|kt|scala|groovy|clj)):(\d+)\)`)
	// dottedName is a class or a module, perhaps with a function: CartTest.total:4, shop.cart:total:4.
	dottedName  = lazy(`(?:^|[\s\[(>])(\w+(?:\.\w+)+)(?:[:#]\w+)?:(\d+)\b`)
	jvmLibrary  = lazy(`^(?:javax?|jdk|sun|kotlinx?|scala|groovy|clojure|junit|org\.(?:junit|gradle|apache|testng))\.`)
	jvmRoot     = lazy(`^(?:.*/)?(?:java|kotlin|scala|groovy|src|tests?)/`)
	moduleKinds = []string{".java", ".kt", ".scala", ".groovy", ".py"}
)

// locate sets f's place from the first two groups of p in text, if they name a
// line of the checkout.
func (f *finding) locate(places *placer, p pattern, text string) bool {
	// The workspace's own path may have spaces, which no pattern expects.
	m := p.match(places.relative(text))
	return m != nil && f.locateAt(places, text, m[1], m[2])
}

// locateAt sets f's place to a file and a line that text names, if the file is the checkout's.
func (f *finding) locateAt(places *placer, text, file, number string) bool {
	whole := places.Workspace + "/" + file
	if places.Workspace != "" && strings.Contains(text, whole) {
		file = whole
	}
	if !places.knows(file) {
		return false
	}
	f.File = file
	f.Line, _ = strconv.Atoi(number)
	return true
}

// locateAny sets f's place to the first line of the checkout that text names, in any tool's way.
func (f *finding) locateAny(places *placer, text string) bool {
	if !strings.ContainsAny(text, "123456789") {
		return false
	}
	short := places.relative(text)
	if m := jvmFrame.match(short); m != nil {
		return f.locateAt(places, text, places.jvmFile(m[1], m[2]), m[3])
	}
	for _, at := range pathAndLine().FindAllStringSubmatchIndex(short, -1) {
		file, number := short[at[2]:at[3]], short[at[4]:at[5]]
		if strings.HasSuffix(short[:at[0]], "node:") {
			continue
		}
		// Brackets may belong to the path, as in app/(shop)/[id].ts, or open before it.
		for looksLikePath(file) {
			if f.locateAt(places, text, file, number) {
				return true
			}
			bracket := strings.IndexAny(file, "([{@")
			if bracket < 0 {
				break
			}
			file = file[bracket+1:]
		}
	}
	if m := lineAndPath.match(short); m != nil && f.locateAt(places, text, m[2], m[1]) {
		return true
	}
	if m := dartFrame.match(short); m != nil {
		return f.locateAt(places, text, m[1], m[2])
	}
	m := dottedName.match(short)
	return m != nil && f.locateAt(places, text, places.moduleFile(m[1]), m[2])
}

// looksLikePath tells a file from a host, as in localhost:80, or a URL's rest.
func looksLikePath(word string) bool {
	isURL := strings.HasPrefix(word, "//") && !strings.HasPrefix(word, "///")
	return !isURL && (strings.ContainsAny(word, "./") || strings.HasSuffix(word, "file"))
}

// locateFirst gives a finding without a place the first line of the checkout that its report names.
func (f *finding) locateFirst(places *placer) {
	for _, l := range f.lines {
		if f.File != "" || f.locateAny(places, l.text) {
			return
		}
	}
}

// jvmFile gives the path of a package's source file, or "" if it is a library's.
// The package's name ends with a dot.
func (p *placer) jvmFile(pkg, name string) string {
	folder := strings.ReplaceAll(pkg, ".", "/")
	if p.knows(folder + name) {
		return folder + name
	}
	if jvmLibrary.is(pkg) {
		return ""
	}
	// Kotlin and small projects leave out the package's first folders.
	for _, file := range p.named(name) {
		below := strings.TrimSuffix(jvmRoot().ReplaceAllString(file, ""), name)
		if strings.HasSuffix("/"+folder, "/"+below) {
			return file
		}
	}
	return ""
}

// moduleFile gives the path of a class or a module, whose name may end with a function's, or "".
func (p *placer) moduleFile(name string) string {
	if p.unlisted() {
		return ""
	}
	whole := strings.ReplaceAll(name, ".", "/")
	stems := []string{whole}
	// Without this care, a library's cart.js would be the function js of the checkout's cart.py.
	const longestExtension = 4
	owner := path.Dir(whole)
	isClass := path.Base(owner) != strings.ToLower(path.Base(owner))
	if len(path.Base(whole)) > longestExtension || isClass && !isJVMExtension(path.Ext(name)) {
		stems = append(stems, owner)
	}
	for _, stem := range stems {
		for _, kind := range moduleKinds {
			if p.knows(stem + kind) {
				return stem + kind
			}
		}
	}
	return ""
}

func isJVMExtension(extension string) bool { return extension == ".java" || extension == ".kt" }

// locateComplaint is locateFirst for a test's own output, which may also name places where all was well.
func (f *finding) locateComplaint(places *placer) {
	f.readTraceback(places)
	for i, l := range f.lines {
		if f.File == "" && complaint.is(l.text) && !isHarmless(l.text) && f.locateAny(places, l.text) {
			f.focus = i
		}
	}
	// Failing that, the last thing said is likely why the test failed.
	last := len(f.lines) - 1
	if f.File == "" && !isHarmless(f.lines[last].text) {
		f.locateAny(places, f.lines[last].text)
		f.focus = max(f.focus, last)
	}
}
