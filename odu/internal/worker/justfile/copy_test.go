package justfile_test

import (
	"slices"
	"testing"

	"github.com/odu-ci/odu/odu/internal/worker/justfile"
)

// asUnderJust compares what a pipeline prints, up to its first failure, with what `just ci` prints.
// It uses the newest just, and also the one on the PATH if that can read the files.
func asUnderJust(t *testing.T, files ...string) {
	j := project(t, files...)
	if _, err := execute(t.Context(), j, []string{"just", "--dump"}, nil); err == nil {
		printsTheSame(t, j)
	}
	printsTheSame(t, newest(t, project(t, files...)))
}

func printsTheSame(t *testing.T, j justfile.Just) {
	l := load(t, j)
	r, got := runner(t, l), ""
	for _, task := range l.Graph.Tasks {
		argv, env := command(t, r, task)
		out, err := execute(t.Context(), j, argv, env)
		got += filtered(r, task, out)
		if err != nil {
			break
		}
	}
	if want, _ := execute(t.Context(), j, []string{"just", "ci"}, nil); got != want {
		t.Errorf("got\n%s\nplain just gives\n%s", got, want)
	}
}

func TestOddJustfilesRunFromCopiesAsUnderJust(t *testing.T) {
	const usesM, pwd = "mod m\nci: m::a\n", "a:\n  @pwd\n  @exit 3\n"
	for name, files := range map[string][]string{
		"a continued mod": {"justfile", "mod m \\\n  'x/y.just'\nci: m::a\n  @exit 3\n", "x/y.just",
			"a:\n  @pwd\n"},
		"a continued setting": {"justfile", usesM, "m.just", "set \\\n  working-directory := 'd'\n" + pwd,
			"d/f", ""},
		"a variable named import": {"justfile", "import := 'd'\nci:\n  @echo {{import}}\n", "d/f", ""},
		"an import in long quotes": {"justfile", `import? """a.just"""` + "\nci:\n  @echo ${A:-no}\n", "a.just",
			"export A := 'yes'\n"},
		"an error in a module": {"justfile", usesM, "m/mod.just", "\na:\n  @echo {{error('no')}}\n"},
		"modules with one file": {"justfile", "mod m\nmod n 'm.just'\nci: m::a n::b\n", "m.just",
			"a:\n  @echo a\nb:\n  @echo b\n"},
		"a module's dotenv command": {"justfile", usesM, "m/mod.just",
			"set dotenv-command := 'cat e'\na:\n  @echo $A\n", "m/e", "A=yes"},
		"a module's no-cd":          {"justfile", usesM, "m/mod.just", "set no-cd\n" + pwd},
		"no-cd after an empty line": {"justfile", usesM, "m/mod.just", "v := `pwd`\n\n" + pwd + "set no-cd\n"},
		"no-cd after a body":        {"justfile", usesM, "m/mod.just", "set no-cd\nb:\n  @true\n" + pwd},
		"no-cd after an attribute":  {"justfile", usesM, "m/mod.just", "[private]\n" + pwd + "set no-cd\n"},
		"a dotenv command under another shell": {
			"justfile", usesM, "e", "A=beside",
			"m/mod.just", "set shell := ['env', 'sh', '-c']\nset dotenv-command := 'cat ../e'\na:\n  @echo $A\n",
		},
		"secrets to report": {"justfile", "ci: a\n[env('A_KEY', (\n'x' + justfile_directory()))]\n" +
			"a token=`echo t`: b \\\n  b # why\n  @echo {{token}} ${A_KEY%%/*}; env | grep -ci odu_just || true\n" +
			"  @exit 3\nb:\n"},
		"a module's exports": {"justfile", usesM, "m.just",
			"set export\nset working-directory := 'd'\na:\n  @pwd; env | grep -c ^_odu || true\n", "d/f", ""},
		"a module's dotenv path": {"justfile", usesM, "m/mod.just",
			"set dotenv-path := 'w/../e'\na:\n  @echo ${A:-no}\n", "m/e", "A=yes", "m/w/f", ""},
		"a function of its own": {"justfile", "set unstable\njustfile() := 'mine'\nci:\n  @echo {{justfile()}}\n"},
		"a cached recipe": {"justfile",
			"set unstable\nci: a\n  @ls -A .justcache | head -n 1 | wc -l\n[script]\n[cache]\na:\n  true\n"},
	} {
		t.Run(name, func(t *testing.T) {
			// A variable that must be pinned makes every node run from a copy.
			asUnderJust(t, slices.Concat(files[:1], []string{files[1] + "id := uuid()\n"}, files[2:])...)
		})
	}
}
