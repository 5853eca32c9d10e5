//go:build linux

package reuse_test

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
)

// The places that drawn recipes look at, and that drawn edits change. $AWAY is outside the repository.
var (
	folders = []string{"src", "src/sub", "lib"}
	names   = []string{"a", "b", "sub", "m.py"}
)

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func drawPath(random *rand.Rand) string { return pick(random, folders) + "/" + pick(random, names) }

// Each way prints something about PATH, which is NAME in FOLDER.
var (
	shellWays = []string{
		`cat PATH`, `read -r line < PATH; echo $line`, `[ -e PATH ]; echo $?`, `[ -x PATH ]; echo $?`,
		`[ -d PATH ]; echo $?`, `[ -L PATH ]; echo $?`, `[ -s PATH ]; echo $?`, `readlink PATH`, `stat -c %a%F PATH`,
		`ls FOLDER`, `ls -F FOLDER`, `for f in FOLDER/*; do echo "${f##*/}"; done`, `cat FOLDER/*`,
		`cd FOLDER && find . -type f | sort`, `cd FOLDER && find . -type l | sort`, `cd FOLDER && grep -r 1 . | sort`,
		`cd FOLDER && cat ../lib/NAME`, `cd FOLDER && cat /proc/self/cwd/NAME`, `cat FOLDER/sub/../NAME`,
		`exec 3< FOLDER; cat /dev/fd/3/NAME`, `cat /proc/self/root$(realpath -sm PATH)`, `env -i /bin/cat PATH`,
		`cat PATH & wait`, `echo PATH | xargs cat`, `setsid -w cat PATH`, `PATH`, `. PATH`,
		`t=$(mktemp -d); cp PATH $t/x; cat $t/x; rm -r $t`,
		`t=$(mktemp); rm $t; ln -s "$(realpath -sm PATH)" $t; cat $t; rm $t`,
		`tar -cf - -C FOLDER NAME | tar -xOf - | sort`, `tool`, `./script`, `echo $FIRST`, `env | grep ^SECOND=`,
	}
	goWays = []string{
		`probe read PATH`, `probe root PATH`, `probe openat2 PATH`, `probe handle PATH`, `probe statx PATH`,
		`probe access PATH`, `probe walk FOLDER`, `probe exec PATH`,
	}
	pythonWays = []string{
		`print(open(sys.argv[1]).read())`, `print(os.lstat(sys.argv[1]).st_mode)`,
		`print(sorted((e.name, e.is_symlink()) for e in os.scandir(sys.argv[2])))`,
		`print(os.read(os.open('NAME', 0, dir_fd=os.open(sys.argv[2], 0)), 99))`,
		`sys.path.insert(0, sys.argv[2]); import m; print(m.echo)`,
	}
	nodeWays = []string{
		`console.log(fs.readFileSync(process.argv[1], 'utf8'))`,
		`fs.promises.readFile(process.argv[1], 'utf8').then(console.log)`,
		`console.log(fs.existsSync(process.argv[1]), fs.readdirSync(process.argv[2]))`,
	}
)

// Each way of writing leaves what comes in on standard input somewhere under OUT.
var writingWays = []string{
	`mkdir -p OUT; cat > OUT/a`,
	`mkdir -p OUT/sub; cat >> OUT/sub/a; chmod +x OUT/sub/a`,
	`mkdir -p OUT; cat > OUT/new; mv OUT/new OUT/b`,
	`mkdir -p OUT/new/sub; cat > OUT/new/sub/a; rm -rf OUT/sub; mv OUT/new OUT/sub`,
	`t=$(mktemp -d); chmod 755 $t; cat > $t/a; mkdir -p OUT; rm -rf OUT/sub; mv $t OUT/sub`,
	`mkdir -p OUT; cat > OUT/a; ln -f OUT/a OUT/b; ln -sf a OUT/m.py`,
	`mkdir -p OUT; touch OUT/$(cksum | cut -c1)`,
	`mkdir -p OUT; grep -q 1 && echo one > OUT/a`,
}

// Each patch changes what another recipe has left under OUT.
var patches = []string{
	`cat >> OUT/a`, `cat > OUT/b`, `rm -rf OUT/sub`, `grep -q 1 && rm -f OUT/a`, `chmod -R go-r OUT/*`,
	`mv OUT/sub OUT/moved`, `sed -i s/1/2/ OUT/a`, `mkdir OUT/sub/added; cat > OUT/sub/added/a`,
	`rm -r OUT; mkdir OUT; cat > OUT/a`,
}

type recipe struct {
	name  string
	needs []string
	lines []string
}

// pipeline is drawn so that it has no race: a recipe reads and patches only the outputs of those before it.
type pipeline []*recipe

func drawPipeline(random *rand.Rand) pipeline {
	var p pipeline
	for i := range 2 + random.IntN(3) {
		r := &recipe{name: fmt.Sprint("r", i)}
		for _, earlier := range p {
			if random.IntN(3) == 0 {
				r.needs = append(r.needs, earlier.name)
			}
		}
		p = append(p, r)
	}
	for _, r := range p {
		p.drawBody(random, r)
	}
	return p
}

func (p pipeline) dependants(name string) (count int) {
	for _, r := range p {
		if slices.Contains(r.needs, name) {
			count++
		}
	}
	return count
}

// mayChangeForGood reports a recipe that changes the modes of another's outputs, or needs one that makes hard links.
func (p pipeline) mayChangeForGood(r *recipe) bool {
	linksForIt := func(other *recipe) bool { return slices.Contains(r.needs, other.name) && other.runs("ln -f") }
	return r.runs("chmod -R") || slices.ContainsFunc(p, linksForIt)
}

func (r *recipe) runs(command string) bool {
	return strings.Contains(strings.Join(r.lines, "; "), command)
}

func (p pipeline) drawBody(random *rand.Rand, r *recipe) {
	look := func() string { return "(" + drawLook(random, r) + ")" }
	r.lines = []string{look(), look()}
	if len(r.needs) > 0 {
		// Its way to their outputs leads through out, which a recipe beside it may be making.
		r.lines = slices.Insert(r.lines, 0, "mkdir -p out")
	}
	into := func(way, owner string) string {
		return "seen=$( " + look() + "); echo \"$seen\" | (" + strings.ReplaceAll(way, "OUT", "out/"+owner) + ")"
	}
	if random.IntN(4) > 0 {
		r.lines = append(r.lines, into(pick(random, writingWays), r.name))
	}
	for _, need := range r.needs {
		if p.dependants(need) == 1 && random.IntN(2) == 0 {
			r.lines = append(r.lines, into(pick(random, patches), need))
		}
	}
	verdict := "true"
	if random.IntN(3) == 0 {
		verdict = "! " + look() + " | grep -cE '(=|^)[0-3]$'"
	}
	r.lines = append(r.lines, verdict)
}

func drawLook(random *rand.Rand, r *recipe) string {
	var way string
	switch n := random.IntN(40); {
	case n == 0:
		way = `node -e "` + pick(random, nodeWays) + `" PATH FOLDER`
	case n < 4:
		way = `python3 -ISBc "import os, sys; ` + pick(random, pythonWays) + `" PATH FOLDER`
	case n < 12:
		way = pick(random, goWays)
	default:
		way = pick(random, shellWays)
	}
	file := drawPath(random)
	if n := random.IntN(5); n == 0 {
		file = "$AWAY/" + file
	} else if n < 3 && len(r.needs) > 0 {
		file = "out/" + pick(random, r.needs) + pick(random, []string{"/", "/sub/"}) + pick(random, names)
	}
	if strings.Contains(way, "../lib") && strings.HasPrefix(file, "out/") {
		way = "cat PATH" // out/lib would be beside a sibling's outputs
	}
	return strings.NewReplacer("PATH", file, "FOLDER", path.Dir(file), "NAME", path.Base(file)).Replace(way)
}

// shown lists the recipes whose outputs can be compared: all but those that neither have nor are a dependency.
func (p pipeline) shown() (names []string) {
	for _, r := range p {
		if len(r.needs) > 0 || p.dependants(r.name) > 0 {
			names = append(names, r.name)
		}
	}
	return names
}

// justfile has one more recipe, which is never reused and shows what the others have left.
func (p pipeline) justfile() string {
	var b strings.Builder
	var all []string
	for _, r := range p {
		all = append(all, r.name)
		fmt.Fprintf(&b, "[parallel]\n%s: %s\n", r.name, strings.Join(r.needs, " "))
		fmt.Fprintf(&b, "    @exec 2>/dev/null; %s\n", strings.Join(r.lines, "; "))
	}
	fmt.Fprintf(&b, "[parallel, metadata('odu:cache=false')]\nshow: %[1]s\n"+
		"    @exec 2>/dev/null; for r in %[1]s; do "+
		"find out/$r -printf '%%p %%y %%m %%l\\n'; grep -r '' out/$r; done | sort\n", strings.Join(p.shown(), " "))
	fmt.Fprintf(&b, "[metadata('ci', 'odu:cache')]\nci: %s show\n", strings.Join(all, " "))
	return b.String()
}
