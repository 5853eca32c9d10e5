// Package terminal tests Odu's native commands as a person at a terminal uses
// them. Each file in testdata is a testscript, run as a user of its own.
package terminal

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/odu-ci/odu/odu/internal/github/githubtest"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestScripts(t *testing.T) {
	odutest.Need(t, "bash", "jq", "tmux")
	files, err := filepath.Glob("testdata/*.txtar")
	odutest.Check(t, err)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			runScript(t, file)
		})
	}
}

// user is what one script's commands share.
type user struct {
	*odutest.World
	github *githubtest.Server
	gates  map[string]*odutest.Gate
	jobs   map[string]*exec.Cmd
}

func runScript(t *testing.T, file string) {
	u := &user{github: githubtest.New(t), gates: map[string]*odutest.Gate{}, jobs: map[string]*exec.Cmd{}}
	u.World = odutest.New(t)
	u.Env = u.Env.With(u.github.Env()...).With("PLATFORM="+odutest.Platform, "GITHUB_ORIGIN="+githubtest.Origin)
	commands := map[string]func(*testscript.TestScript, []string){
		"commit": commit, "exits": exits, "await": await, "capture": capture, "jq": jq,
		"start": u.start, "interrupt": u.interrupt, "ends": u.ends,
		"close": u.closeGates, "reached": u.reached, "open": u.open, "github": u.setGitHub,
		"crash-coordinator": u.crashCoordinator,
		"terminal":          u.terminal,
		"tmux":              u.tmux, "type": u.typeLine, "keys": u.keys, "resize": u.resize, "see": u.see,
		"modes": u.modes,
	}
	p := testscript.Params{
		Files: []string{file}, Cmds: map[string]func(*testscript.TestScript, bool, []string){},
		Setup: func(env *testscript.Env) error {
			u.Setenv("WORK", env.WorkDir)
			env.Vars = append(env.Vars, u.Env...)
			return nil
		},
	}
	for name, command := range commands {
		p.Cmds[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			command(ts, args)
		}
	}
	testscript.Run(t, p)
}

// until repeats try until it gives no complaint.
func until(ts *testscript.TestScript, try func() error) {
	for start := time.Now(); ; time.Sleep(40 * time.Millisecond) {
		err := try()
		if err == nil {
			return
		}
		if time.Since(start) > odutest.Patience {
			ts.Fatalf("gave up: %v", err)
		}
	}
}

func pattern(ts *testscript.TestScript, text string) *regexp.Regexp {
	re, err := regexp.Compile("(?m)" + text)
	ts.Check(err)
	return re
}

func wantExit(ts *testscript.TestScript, err error, want string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != want {
		ts.Fatalf("exit %d, want %s", code, want)
	}
}

// commit commits the current folder, making it a repository first.
func commit(ts *testscript.TestScript, _ []string) {
	ts.Check(ts.Exec("sh", "-c", "git init -q --template= && git add -A && git commit -qm Change"))
}

// exits CODE PROGRAM ARG... is exec with an exact exit code.
func exits(ts *testscript.TestScript, args []string) {
	wantExit(ts, ts.Exec(args[1], args[2:]...), args[0])
}

// await PATTERN FILE waits until a file matches, and await PATTERN odu ARG... until a command's output does.
func await(ts *testscript.TestScript, args []string) {
	re := pattern(ts, args[0])
	until(ts, func() error {
		var text []byte
		if args[1] == "odu" {
			_ = ts.Exec("odu", args[2:]...) // its exit changes as the run goes on
			text = []byte(ts.ReadFile("stdout"))
		} else {
			text, _ = os.ReadFile(ts.MkAbs(args[1])) // it may not be there yet
		}
		if !re.Match(text) {
			return errors.New("no match in:\n" + string(text))
		}
		return nil
	})
}

// capture VARIABLE PATTERN keeps the pattern's group in the last output.
func capture(ts *testscript.TestScript, args []string) {
	match := pattern(ts, args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// jq ARG... filters the last output.
func jq(ts *testscript.TestScript, args []string) {
	input := filepath.Join(ts.Getenv("TMPDIR"), "jq.json")
	ts.Check(os.WriteFile(input, []byte(ts.ReadFile("stdout")), 0o600))
	ts.Check(ts.Exec("jq", append(args, input)...))
}

// start NAME PROGRAM ARG... runs in the background, writing $WORK/NAME.out and $WORK/NAME.err.
func (u *user) start(ts *testscript.TestScript, args []string) {
	cmd := u.Command(ts.MkAbs("."), args[1], args[2:]...)
	create := func(suffix string) *os.File {
		f, err := os.Create(filepath.Join(ts.Getenv("WORK"), args[0]+suffix))
		ts.Check(err)
		ts.Defer(func() { f.Close() })
		return f
	}
	cmd.Stdout, cmd.Stderr = create(".out"), create(".err")
	ts.Check(cmd.Start())
	u.jobs[args[0]] = cmd
}

// interrupt NAME is Ctrl-C.
func (u *user) interrupt(ts *testscript.TestScript, args []string) {
	ts.Check(u.jobs[args[0]].Process.Signal(os.Interrupt))
}

// ends CODE NAME waits for what was started, whose output then counts as the last.
func (u *user) ends(ts *testscript.TestScript, args []string) {
	err := u.jobs[args[1]].Wait()
	ts.Check(ts.Exec("sh", "-c", `cat "$WORK/$0.out"; cat "$WORK/$0.err" >&2`, args[1]))
	wantExit(ts, err, args[0])
}

// close GATE... holds the recipes that run `gate GATE`, until open GATE.
func (u *user) closeGates(_ *testscript.TestScript, names []string) {
	for _, name := range names {
		u.gates[name] = u.Gate(name)
	}
}

func (u *user) open(_ *testscript.TestScript, args []string) { u.gates[args[0]].Open() }

// reached COUNT GATE... waits until recipes have come to each gate so many times.
func (u *user) reached(ts *testscript.TestScript, args []string) {
	count, err := strconv.Atoi(args[0])
	ts.Check(err)
	for _, name := range args[1:] {
		until(ts, func() error {
			if u.gates[name].Count() < count {
				return errors.New("too few recipes came to " + name)
			}
			return nil
		})
	}
}

// github down|up breaks or mends the loopback GitHub.
func (u *user) setGitHub(_ *testscript.TestScript, args []string) {
	u.github.Break(map[string]githubtest.Fault{"down": githubtest.Down}[args[0]])
}

// crash-coordinator RUN kills that run's coordinator.
func (u *user) crashCoordinator(ts *testscript.TestScript, args []string) {
	found := u.Processes("__coordinator", args[0])
	if len(found) != 1 {
		ts.Fatalf("want one coordinator, have %v", found)
	}
	ts.Check(syscall.Kill(found[0].PID, syscall.SIGKILL))
}
