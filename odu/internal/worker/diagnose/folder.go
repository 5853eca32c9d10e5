package diagnose

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

var (
	// changesFolder matches the ways in which a command names the folder to work in.
	changesFolder = lazy(`(?:(?:^|[\s(;&|@'"])(?:cd|pushd)(?: --)? +|`,
		`\b(?:make|ninja|go|pnpm|env|poetry|cargo|meson \w+)\b[^;&|]*? -C *|`,
		`\b(?:npm|pnpm|yarn)\b[^;&|]*? (?:-w|--workspace|-F|--filter)[ =]|\byarn workspace |`,
		` (?:--prefix|--dir|--directory|--cwd|--chdir|-chdir|--working-directory|--manifest-path)[ =])`,
		`(?:"([^"]+)"|'([^']+)'|([^\s;&|)'"]+))`)
	// shownCommand is a command as just, npm or sh -x prints it.
	shownCommand = lazy(`^(?:[>$+] )?\(?(?:cd|pushd) `)
	// folderBanner is how tools say where they work.
	folderBanner = anyOf(
		`^> \S*@\S* \S+ (/.+)$`, // pnpm
		"^(?:g?make(?:\\[\\d+\\])?|ninja): Entering directory [`'](.+)'$",
		`^rootdir: ([^,]+)`,     // pytest
		`^ RUN +v[\d.]+ (/.+)$`, // Vitest
	)
	leavesFolder = lazy(`^g?make(?:\[\d+\])?: Leaving directory `)
	// packageBanner names the package or module in hand, which is most often its folder's name.
	packageBanner = anyOf(
		`^> (\S+)@\S* \S+$`,             // npm
		`^> Task :(\S+):\w+`,            // Gradle
		`^\[INFO\] --- .* @ (\S+) ---$`, // Maven
	)
	// quietCommand cannot be the one whose report is being read.
	quietCommand = lazy(`^[@\s-]*(?:#|$|(?:set|export|echo|printf|mkdir|rm|cd|pushd|popd)\b[^;&|]*$)`)
)

// settle puts f's place in terms of the checkout. Line 0 of w is f's head.
func (w *window) settle(f *finding) { w.places.settle(f, w.workingFolder) }

// settle puts f's place in terms of the checkout. If several files fit and
// nothing chooses one, f gets no place: a wrong one costs more than none.
// fromLog tells what the log says of the working folder and the package.
func (p *placer) settle(f *finding, fromLog func() (folders []string, pkg string)) {
	files := p.candidates(f.File)
	if len(files) > 1 {
		files = best(files, f.inPackage(f.hint))
	}
	if len(files) > 1 {
		folders, pkg := fromLog()
		files = p.choose(f, files, folders, pkg)
	}
	if len(files) == 0 && f.Line > 0 {
		folders, _ := fromLog()
		files = p.generated(f.File, folders)
	}
	f.settled = true
	if len(files) == 1 {
		f.File = files[0]
		p.doubtLine(f)
	} else {
		f.File, f.Line = "", 0
	}
}

// generated gives the path of a file that was not checked out, so that the
// recipe must have made it, unless it is a library's or its folder is in doubt.
func (p *placer) generated(printed string, folders []string) []string {
	file := p.relative(printed)
	if file == printed {
		if folders == nil {
			folders = p.recipeFolders()
		}
		if path.IsAbs(printed) || len(slices.Compact(folders)) != 1 {
			return nil
		}
		file = path.Join(folders[0], printed)
	}
	// A name such as <stdin> or $dir/a.c is no path.
	isPath := filepath.IsLocal(file) && path.Ext(file) != "" && !strings.ContainsAny(file, "<${")
	// With a file of that name in the checkout, this may be a path that was misread.
	if !isPath || libraryFolder.is("./"+file) || len(p.named(file)) > 0 {
		return nil
	}
	return []string{file}
}

// choose narrows the files that f's path fits by each kind of evidence, the surest first.
func (p *placer) choose(f *finding, files, folders []string, pkg string) []string {
	// Each file that is read may be a call to another machine.
	const mostRead = 8
	printed := path.Clean(f.File)
	if len(files) <= mostRead {
		files = prefer(files, func(file string) bool { return f.quotes(p.source(file)) })
	}
	if folders == nil {
		files = best(files, f.inPackage(pkg))
		folders = p.recipeFolders()
	}
	files = prefer(files, func(file string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return path.Join(folder, printed) == file })
	})
	files = prefer(files, func(file string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(file, folder+"/") })
	})
	// A workspace's package is named by the last part of its folder.
	files = prefer(files, func(file string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return f.inPackage(folder)(file) > 0 })
	})
	files = best(files, f.inPackage(pkg))
	if len(files) <= mostRead {
		files = prefer(files, func(file string) bool { return len(p.source(file)) >= f.Line })
	}
	return files
}

// inPackage scores a file by how well the folder that f's path would be relative to matches a package's name.
func (f *finding) inPackage(pkg string) func(file string) int {
	ending := "/" + withoutParents(path.Clean(f.File))
	return func(file string) int { return sharedEnding(strings.TrimSuffix("/"+file, ending), pkg) }
}

// quotes reports whether f's report repeats the line of source at its place.
func (f *finding) quotes(source []string) bool {
	const shortestQuote = 6
	if f.Line < 1 || f.Line > len(source) {
		return false
	}
	quote := strings.TrimSpace(source[f.Line-1])
	return len(quote) >= shortestQuote && f.says(quote)
}

func (f *finding) says(text string) bool {
	return slices.ContainsFunc(f.lines, func(l line) bool { return strings.Contains(l.text, text) })
}

// workingFolder reads the log upwards from line 0 for the folders that the
// command may have worked in, and for the package that it worked on.
func (w *window) workingFolder() (folders []string, pkg string) {
	p := w.places
	left := 0 // the folders that make has entered and left again
	for i := -1; w.has(i); i-- {
		text := w.text(i)
		switch {
		case leavesFolder.is(text):
			left++
		case folderBanner.is(text) && left > 0:
			left--
		case folderBanner.is(text):
			folder := strings.Join(folderBanner.match(text)[1:], "")
			return []string{p.resolve(p.Recipe.Dir, folder)}, pkg
		case pkg == "" && packageBanner.is(text):
			pkg = strings.ReplaceAll(strings.Join(packageBanner.match(text)[1:], ""), ":", "/")
		case shownCommand.is(text):
			return p.foldersOf([]string{text}), pkg
		case p.isCommand(text) && pkg == "":
			return p.foldersOf([]string{text}), pkg
		case p.isCommand(text):
			return nil, pkg
		}
	}
	return nil, pkg
}

// isCommand reports whether text is a line of the recipe, as just prints it before running it.
func (p *placer) isCommand(text string) bool {
	return slices.ContainsFunc(p.Recipe.Body, func(command string) bool {
		start, _, interpolated := strings.Cut(strings.TrimLeft(command, "@- "), "{{")
		return start != "" && (text == start || interpolated && strings.HasPrefix(text, start))
	})
}

// recipeFolders lists the folders that the recipe's text says its failing command may have worked in.
func (p *placer) recipeFolders() []string {
	r := p.Recipe
	if r.Script || len(r.Body) == 0 {
		return p.foldersOf(r.Body)
	}
	if len(r.Body) > 1 && p.failedLine > 0 {
		justfile := p.source(r.Justfile)
		if p.failedLine <= len(justfile) {
			failed := strings.TrimLeft(justfile[p.failedLine-1], "@- \t")
			if p.isCommand(failed) {
				return p.foldersOf([]string{failed})
			}
		}
	}
	var folders []string
	for _, command := range r.Body {
		if !quietCommand.is(command) {
			folders = append(folders, p.foldersOf([]string{command})...)
		}
	}
	if folders == nil {
		return []string{r.Dir}
	}
	return folders
}

// foldersOf lists the folders in which the lines of one shell may run a tool.
func (p *placer) foldersOf(lines []string) []string {
	var folders []string
	current := p.Recipe.Dir
	for _, command := range p.withScripts(lines) {
		folder := current
		for _, m := range changesFolder().FindAllStringSubmatch(command, -1) {
			target := strings.TrimSuffix(m[1]+m[2]+m[3], "/Cargo.toml")
			// A cd may have been in a subshell, so the next may start from either folder.
			if folder != current {
				folders = append(folders, folder, p.resolve(current, target))
			}
			folder = p.resolve(folder, target)
		}
		if !quietCommand.is(command) {
			folders = append(folders, folder)
		}
		bare := strings.TrimSpace(command)
		if strings.HasPrefix(bare, "cd ") || strings.HasPrefix(bare, "pushd ") {
			current = folder
		} else if strings.HasPrefix(bare, "popd") {
			current = p.Recipe.Dir
		}
	}
	if folders == nil {
		return []string{current}
	}
	return folders
}

var runsScript = lazy(`^[@\s]*(?:(?:ba)?sh +(\S+)|(\S+\.sh|\.?\w*/\S+))(?: [^;&|]*)?$`)

// withScripts puts the lines of a shell script of the checkout in place of a command that only runs it.
func (p *placer) withScripts(commands []string) []string {
	var all []string
	for _, command := range commands {
		var script []string
		if m := runsScript.match(command); m != nil {
			script = p.source(path.Join(p.Recipe.Dir, m[1]+m[2]))
		}
		if script == nil {
			script = []string{command}
		}
		all = append(all, script...)
	}
	return all
}

// rootVariable starts a path from a folder that a variable or a command gives, which is taken for the root.
// A variable by itself could be any folder: it stays as it is, and so fits no file.
var rootVariable = lazy(`^(?:\{\{.*?\}\}|\$\(.*\)|\$\{?\w+\}?)(?:/\.\.)*/`)

// resolve gives the folder that a cd to target leads to, relative to the root.
func (p *placer) resolve(from, target string) string {
	switch {
	case rootVariable.is(target):
		return path.Clean(rootVariable().ReplaceAllString(target, ""))
	case path.IsAbs(target):
		return path.Clean(p.relative(target + "/"))
	}
	return path.Join(from, target)
}
