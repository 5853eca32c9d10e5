package diagnose

import "strings"

var tscUnderline = lazy(`^\s+~+$`)

func javaScriptTools() []*recogniser {
	return []*recogniser{{ // tsc
		needles: []string{"error TS"},
		head: lazy(`^(?:(?P<file>[^\s:][^:]*?)(?:\((?P<line>\d+),\d+\):|:(?P<line>\d+):\d+ -) )?`,
			`error (?P<name>TS\d+: .*)`),
		read: readTSC,
	}, { // deno check
		needles: []string{"[ERROR]: "},
		head:    lazy(`^(?:error: )?(?P<name>TS\d+ \[ERROR\]: .+)`),
		read:    shape{end: emptyLine}.read,
	}, { // esbuild
		needles: []string{"✘ [ERROR] "},
		head:    lazy(`^✘ \[ERROR\] (?P<name>.+)`),
		// A plugin's message, such as Sass's, may quote source with its line's number at the margin.
		read: shape{end: lazy(`^(?:[^\s\d]|\d+ [^│|])`)}.read,
	}, { // ESLint's table, which yamllint, Stylelint, XO and tsd also print
		needles: []string{"  error  ", "✖  "},
		head:    lazy(`^\s+(?:(?P<line>\d+):\d+\s+(?:error|✖)|✖\s+(?P<line>\d+):\d+)\s+(?P<name>.+)`),
		read:    readLintTable,
	}, { // ESLint's warnings, when they are what it failed on
		needles: []string{"  warning  "},
		head:    lazy(`^\s+(?P<line>\d+):\d+\s+warning\s+(?P<name>.+)`),
		rank:    summary,
		read: func(w *window, f *finding) bool {
			tooMany := w.until(1, startsWith("ESLint found too many warnings"))
			return w.has(tooMany) && readLintTable(w, f)
		},
	}, { // Prettier, for a file that does not parse
		needles: []string{"[error] "},
		head:    lazy(`^\[error\] (?P<file>[^:]+): (?P<name>\w*Error: .+) \((?P<line>\d+):\d+\)$`),
		read:    shape{end: lazy(`^(?:[^\[]|\[warn|$)`)}.read,
	}, { // prettier --check
		needles: []string{"[warn] "},
		head:    lazy(`^\[warn\] (?P<file>.+\.\w+)$`),
		rank:    summary,
		read: inCheckout(func(w *window, f *finding) bool {
			f.Name = "not formatted"
			verdict := w.until(1, contains("Code style issues"))
			w.take(f, 0, 1)
			if verdict == 1 {
				w.take(f, 1, 2)
			}
			return w.has(verdict)
		}),
	}, { // biome format
		needles: []string{"format ━"},
		head:    lazy(`^(?P<file>\S+) (?P<name>format) ━+$`),
		rank:    likely,
		read:    shape{indented: true}.read,
	}, { // an uncaught exception in Node, Deno or Bun, or a failure under a runner that prints one
		needles: []string{"Error: ", "Error [", "error: "},
		head:    lazy(`^\s*(?:error: (?:Uncaught (?:\(in promise\) )?)?)?(?P<name>\w*Error(?: \[\w+\])?: .*)|^error: .`),
		rank:    crash,
		read:    readNodeError,
	}}
}

func readTSC(w *window, f *finding) bool {
	end := w.while(1, indented)
	// --pretty quotes the line after a blank one.
	if blank(w.text(end)) && tscUnderline.is(w.text(end+2)) {
		end += 3
	}
	w.take(f, 0, end)
	return true
}

// readLintTable reads one row of the table that stands under a file's name.
func readLintTable(w *window, f *finding) bool {
	depth := indentOf(w.text(0))
	title := w.back(func(text string) bool {
		return text != "" && !indented(text) || indentOf(text) <= depth && w.places.knows(tableFile(text))
	})
	if title == 0 {
		return false
	}
	f.File, f.Name = tableFile(w.text(title)), strings.Join(strings.Fields(f.Name), " ")
	w.take(f, title, title+1)
	w.take(f, 0, 1)
	f.lines[1].text = "  " + strings.Join(strings.Fields(w.text(0)), " ")
	return true
}

// tableFile drops the first row's place, which XO and tsd put after the file's name.
func tableFile(title string) string {
	file, _, _ := strings.Cut(strings.TrimSpace(title), ":")
	return file
}

func readNodeError(w *window, f *finding) bool {
	const longestMessage = 30
	stack := 1
	for ; !nodeFrame.is(w.text(stack)); stack++ {
		if stack > longestMessage || w.startsReport(w.text(stack)) && !indented(w.text(stack)) {
			return false
		}
	}
	// Node first quotes the line, under its place and over a caret. A blank line may follow.
	caret := -1
	if blank(w.text(caret)) {
		caret--
	}
	from := 0
	if strings.HasSuffix(w.text(caret), "^") && f.locateAny(w.places, w.text(caret-2)) {
		from = caret - 2
	}
	w.takeStack(f, from, w.while(stack, nodeFrame.is), nodeFrame)
	return true
}
