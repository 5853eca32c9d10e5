package diagnose

import (
	"slices"
	"strings"
)

// surefireEnd is the next line of Maven's own, or of Surefire's before it had levels.
var surefireEnd = lazy(`^(?:\[(?:INFO|ERROR|WARNING)\]|Running |Results ?:|Tests run: )`)

func jvmTools() []*recogniser {
	return []*recogniser{{ // Maven's Surefire and Failsafe
		needles: []string{"<<< FAILURE!", "<<< ERROR!"},
		head:    lazy(`^(?:\[ERROR\] )?(?P<name>[^\s\[].*?) +(?:-- )?Time elapsed: [^<]*<<< (?:FAILURE|ERROR)!$`),
		read: func(w *window, f *finding) bool {
			// The line that counts a class's tests has the same form.
			return !strings.HasPrefix(f.Name, "Tests run: ") && shape{end: surefireEnd}.read(w, f)
		},
	}, { // Surefire's summary
		needles: []string{"[ERROR] Failures:", "[ERROR] Errors:"},
		head:    lazy(`^\[ERROR\] (?:Failures|Errors):$`),
		item:    lazy(`^\[ERROR\]   (?P<name>[^\s:]+)`),
		rank:    summary,
		read:    shape{end: surefireEnd}.read,
	}, { // javac under Maven, which repeats each error at the end
		needles: []string{".java:[", ".kt:[", ".scala:[", ".groovy:["},
		head:    lazy(`^\[ERROR\] (?P<file>[^\s:][^:]*):\[(?P<line>\d+)(?:,\d+)?\] (?:error: )?(?P<name>.+)`),
		read:    shape{end: lazy(`^\S|^$`)}.read,
	}, { // kotlinc
		needles: []string{".kt:", ".kts:"},
		head: lazy(`^(?:e:|\[ERROR\]) (?:file://)?(?P<file>[^:]+\.kts?):(?: \()?(?P<line>\d+)(?::\d+|, \d+\):?) `,
			`(?P<name>.+)`),
		read: oneLine,
	}, { // a test under Gradle
		needles: []string{"FAILED"},
		head:    lazy(`^(?P<name>[^\s>].* > .+) FAILED$`),
		read:    readGradleTest,
	}, { // Gradle's own script
		needles: []string{"* Where:"},
		head:    lazy(`^\* Where:$`),
		rank:    summary,
		read:    shape{end: lazy(`^\* Try:`), name: lazy(`^> (.+)`)}.read,
	}, { // JUnit 5's console
		needles: []string{"ilures ("},
		head:    lazy(`^Failures \(\d+\):$`),
		item:    lazy(`^  [\w ]+:(?P<name>\S.*)`),
		read:    shape{indented: true, focus: lazy(`^\s+=> `)}.read,
	}, { // JUnit 4 and PHPUnit
		needles: slices.Concat([]string{"was 1 failure:", "was 1 error:"}, afterEachDigit(" failures:"),
			afterEachDigit(" errors:")),
		head: lazy(`^There (?:was|were) \d+ (?:failure|error)s?:$`),
		item: lazy(`^\d+\) (?P<name>.+)`),
		read: shape{end: lazy(`^(?:FAILURES!|ERRORS!|--$|There (?:was|were) \d)`)}.read,
	}, { // an uncaught exception, also in .NET
		needles: []string{"Exception in thread ", "Unhandled exception. "},
		head:    lazy(`^(?:Exception in thread "[^"]*"|Unhandled exception\.) (?P<name>.+)`),
		rank:    crash,
		read:    shape{end: lazy(`^(?:[^\sC]|$)`)}.read,
	}, { // dotnet test
		needles: []string{"  Failed "},
		head:    lazy(`^  Failed (?P<name>.+) \[[^\]]+\]$`),
		read:    shape{next: lazy(`^  Error Message:`), end: lazy(`^\S|^  (?:Passed|Skipped) `)}.read,
	}}
}

func readGradleTest(w *window, f *finding) bool {
	return indented(w.text(1)) && shape{indented: true}.read(w, f)
}
