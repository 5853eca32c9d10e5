package justfile_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAVariableHasOneValue(t *testing.T) {
	const random = "od -An -N8 -tx8 /dev/urandom | tr -d ' '"
	const show = "  @echo {{tick}} {{twin}} {{id}} {{both}} {{sh}} {{imported}} $PICK\n"
	j := project(t,
		"justfile", "import 'vars.just'\nmod m\n"+
			"tick := `echo ran >>\"$OUT\"; "+random+"`\ntwin := `echo ran >>\"$OUT\"; "+random+"`\n"+
			"id := (\n  uuid()\n) # why\nboth := id + tick\nsh := shell(\""+random+"\")\n"+
			"export PICK := choose('16', HEX)\n"+
			"ci: a b m::a m::b\na:\n"+show+"b:\n"+show,
		"vars.just", "imported := datetime('%s%f')\n",
		"m.just", "import 'vars.just'\nexport ID := uuid()\na:\n  @echo {{imported}} $ID $PICK\nb:\n  #!/bin/sh\n"+
			"  echo {{imported}} $ID $PICK\n")
	lines := strings.Split(runAll(t, j), "\n")
	if len(lines) != 5 || lines[0] != lines[1] || lines[2] != lines[3] {
		t.Fatalf("values differ between tasks: %q", lines)
	}
	top, sub := strings.Fields(lines[0]), strings.Fields(lines[2])
	if len(top) != 7 || len(sub) != 3 || top[0] == top[1] || top[3] != top[2]+top[0] || top[5] == sub[0] ||
		top[6] != sub[2] {
		t.Errorf("wrong values: %q", lines)
	}
	if ran, _ := os.ReadFile(j.Env.Get("OUT")); string(ran) != "ran\nran\n" {
		t.Errorf("two backticks ran as %q", ran)
	}
	if again := strings.Split(runAll(t, j), "\n"); again[0] == lines[0] {
		t.Error("another lane got the same values")
	}
}

func TestValuesStayOutOfArgumentsFilesAndRecipes(t *testing.T) {
	j := project(t, "justfile", "export A := `echo $FROM-a`\nb := `echo $FROM-b`\nmod m\nci: m::x\n"+
		"  @env | grep secret-\n", "m.just", "x:\n  @env | grep secret-\n")
	j.Env = j.Env.With("FROM=secret")
	l, scratch := load(t, j), t.TempDir()
	r, err := l.Runner(t.Context(), scratch)
	must(t, err)
	for _, task := range l.Graph.Tasks {
		argv, env := command(t, r, task)
		if out, err := execute(t.Context(), j, argv, env); out != "A=secret-a\n" ||
			strings.Contains(strings.Join(argv, " "), "secret") {
			t.Errorf("%q saw %q (%v)", argv, out, err)
		}
	}
	if out, _ := execute(t.Context(), j, []string{"grep", "-rl", "secret-[ab]", scratch}, nil); out != "" {
		t.Errorf("a value is on disk: %s", out)
	}
	must(t, r.Close())
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// Pinning a variable runs a copy of the justfile, which no recipe may be able to tell.
func TestPinnedRecipesSeeWhatPlainJustShows(t *testing.T) {
	const where = "  #!/bin/sh\n  cat <<'END'\n" +
		"  {{justfile()}} {{ justfile_dir( ) }} {{source_file()}} {{source_directory()}}\n" +
		"  {{module_file()}} {{module_directory()}} {{invocation_directory()}} {{absolute_path('x')}} {{here}}\n" +
		"  justfile() {{'justfile()'}} {{{{justfile()}} {{f'{{justfile() + '}}'}} justfile()'}} it's\n  END\n" +
		"  pwd; echo ${TOP:-} ${SUB:-}\n"
	const here = "here := `pwd` + source_directory()\n"
	files := []string{
		"justfile", "\ufeffset dotenv-load\nimport 'parts/a.just'\nimport? 'absent.just'\nmod one\n" +
			"mod two \"lib/two.just\" # why\nmod? absent\n" + here +
			"text := \"\"\"\n  here := \\\"\nmod one\n\"\"\"\nodd := `printf ' a\\n\\n\"%%b\\\\\\\\é '`\n" +
			"empty := `true`\nbig := `seq 40000`\n" +
			"ci: a one::x one::y two::x (values '-n' '--' 'a=b' '')\n" + where +
			"values *args:\n  @printf '%s|' {{quote(text)}} {{quote(odd)}} {{quote(empty)}} {{sha256(big)}} " +
			"{{quote(args)}}\n",
		"parts/a.just", "a:\n" + where,
		"one/mod.just", "set dotenv-load\n" + here + "x:\n" + where + "[working-directory: 'in']\ny:\n" + where,
		"lib/two.just", "set dotenv-load\nset working-directory := '../parts'\n" + here + "x:\n" + where,
		".env", "TOP=top", "one/.env", "SUB=one", "one/in/file", "", "lib/.env", "SUB=lib", "parts/.env", "SUB=parts",
	}
	for _, newline := range []string{"\n", "\r\n"} {
		files[1] = strings.ReplaceAll(files[1], "\n", newline)
		j := project(t, files...)
		want, err := execute(t.Context(), j, []string{"just", "ci"}, nil)
		if err != nil {
			t.Fatal(err, want)
		}
		if got := runAll(t, j); got != want {
			t.Errorf("got\n%s\nplain just gives\n%s", got, want)
		}
	}
}

func TestFailuresKeepTheirPlace(t *testing.T) {
	j := project(t, "justfile", "v := ```\n  echo a\n  echo b\n```\nci:\n  @exit 3\n")
	l := load(t, j)
	argv, env := command(t, runner(t, l), l.Graph.Tasks[0])
	if out, _ := execute(t.Context(), j, argv, env); !strings.Contains(out, "line 6 with exit code 3") {
		t.Errorf("got %q", out)
	}

	j = project(t, "justfile", "\nv := `echo no such tag >&2; exit 1`\nci:\n  @true\n")
	_, err := load(t, j).Runner(t.Context(), t.TempDir())
	wantRefusal(t, err, "no such tag")
	wantRefusal(t, err, "justfile:2:6")
}

func TestLazyVariablesThatNothingUsesAreNotEvaluated(t *testing.T) {
	j := project(t, "justfile", "set lazy\nid := uuid()\nname := 'n' + id\ntoken := `exit 1`\n"+
		"ci: a b\na:\n  @echo {{name}}\nb token='':\n  @echo {{name}}{{token}}\ndeploy:\n  @echo {{token}}\n")
	if lines := strings.Fields(runAll(t, j)); len(lines) != 2 || lines[0] != lines[1] {
		t.Errorf("got %q", lines)
	}
}

func TestAVariableMayReadItsOwnNodesEnvironment(t *testing.T) {
	j := project(t, "justfile", "id := uuid()\nshard := env('ODU_SHARD_INDEX', 'none')\nci:\n  @echo {{shard}}\n")
	l := load(t, j)
	argv, env := command(t, runner(t, l), l.Graph.Tasks[0])
	if out, err := execute(t.Context(), j, argv, append(env, "ODU_SHARD_INDEX=3")); out != "3\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestTheCallersDryRunSettingPassesNothing(t *testing.T) {
	j := project(t, "justfile", "v := `echo x`\nci: (a env('OUT'))\na f:\n  @echo {{v}} | tee {{quote(f)}}\n")
	j.Env = j.Env.With("JUST_DRY_RUN=true", "JUST_NO_DEPS=true", "JUST_QUIET=true")
	got := runAll(t, j)
	if _, err := os.Stat(filepath.Clean(j.Env.Get("OUT"))); err != nil || got != "x\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

// The settings of just 1.53 and later that change what a copy of the justfile must say.
func TestNewerSettings(t *testing.T) {
	j := project(t,
		"justfile", "set unstable\nset lists\nmod m\nlist := split(`printf 'a b,c\"d\\\\,é\\t'`, ',')\n"+
			"none := if `echo x` == 'y' { 'a' }\n"+
			"caller(x) := x + is_dependency()\nci: m::x m::y each asks\n  @echo {{quote(show(list))}} {{show(none)}}\n"+
			"each: *(one *list)\none x:\n  @echo {{quote(x)}}\nasks: inner\ninner:\n  @echo {{caller('a')}}\n",
		"m/mod.just", "set no-cd\nhere := `pwd`\nx:\n  @pwd; echo {{quote(here + `pwd`)}}\n"+
			"[working-directory('in')]\ny:\n  @pwd\n",
		"m/in/file", "")
	j = newest(t, j)
	want, err := execute(t.Context(), j, []string{"just", "ci"}, nil)
	must(t, err)
	if got := runAll(t, j); got != want {
		t.Errorf("got\n%s\nplain just gives\n%s", got, want)
	}
}

func TestWhatADotenvCommandGivesIsKnown(t *testing.T) {
	j := project(t, "justfile", "mod m\nci: m::a\n",
		"m/mod.just", "set dotenv-command := 'cat e'\na:\n  @echo \"$A_KEY\"\n", "m/e", "A_KEY='two\nlines='\n")
	j = newest(t, j)
	if got := runner(t, load(t, j)).Fetched; !slices.Contains(got, "A_KEY=two\nlines=") {
		t.Errorf("A_KEY is not among %d variables", len(got))
	}
	if got := runAll(t, j); got != "two\nlines=\n" {
		t.Errorf("got %q", got)
	}
}

func TestInputsHoldOnlyTheValuesThatATaskSees(t *testing.T) {
	j := project(t, ".env", "A=1", "justfile",
		"set dotenv-load\nused := `echo u`\nother := `echo ODU_SHA`\nexport E := `echo e`\nci:\n  @echo {{used}}\n")
	l := load(t, j)
	values, text := runner(t, l).Inputs(l.Graph.Tasks[0])
	want := []string{"the dotenv variables", "the justfile", "the justfile variable E", "the justfile variable used"}
	if got := slices.Sorted(maps.Keys(values)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if !strings.Contains(text, "echo {{used}}") || !strings.Contains(text, "echo u") || strings.Contains(text,
		"ODU_SHA") {
		t.Errorf("got %q", text)
	}
}

func TestADotenvFileGivesWhatItGivesPlainJust(t *testing.T) {
	const shows = "set dotenv-load\nci:\n  @env | grep -A 1 '^DOT_' | grep '^DOT_\\|^second' | sort\n"
	asUnderJust(t, "justfile", shows,
		".env", "DOT_A='a $b \"c\" \\n'\nDOT_B=\"first\nsecond ${DOT_A}\"\nexport DOT_C=\nDOT_D=$HOME/é # why\n")

	j := project(t, "justfile", "set dotenv-load\nv := `echo $PART`\nci:\n  @echo $PART {{v}}\n",
		".env", "PART=p${ODU_SHARD_INDEX}\n")
	l := load(t, j)
	argv, env := command(t, runner(t, l), l.Graph.Tasks[0])
	if out, err := execute(t.Context(), j, argv, append(env, "ODU_SHARD_INDEX=3")); out != "p3 p3\n" {
		t.Errorf("got %q, %v", out, err)
	}

	j = project(t, "justfile", shows, ".env", "not a line\n")
	_, err := load(t, j).Runner(t.Context(), t.TempDir())
	wantRefusal(t, err, "not a line")
}

func TestAProgramRunsInPlaceOfABody(t *testing.T) {
	j := project(t, "m/in/file", "", ".env", "D=d",
		"justfile", "set dotenv-load\nmod m\nexport V := `echo v`\nci: (m::a 'p')\n",
		"m/mod.just", "[script('false'), env('E', 'e')]\n[working-directory: 'in']\n"+
			"a $P $Q='q': b\n  x\nb:\n  false\n")
	l := load(t, j)
	argv, env, err := runner(t, l).CommandInPlaceOf(l.Graph.Tasks[1], []string{"sh", "-c", "echo {{$D$V$E$P$Q}}\nls"})
	must(t, err)
	if out, err := execute(t.Context(), j, argv, env); out != "{{dvepq}}\nfile\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
