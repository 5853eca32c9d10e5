package console_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestRepl(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	repl := func(stdin string, code int, stdout, stderr string, args ...string) {
		t.Helper()
		cmd := s.Command(s.Dir, "odu", append([]string{"repl", "--session", s.name}, args...)...)
		cmd.Stdin = strings.NewReader(stdin)
		if r := s.Run(cmd); r.Code != code || r.Stdout != stdout || !strings.Contains(r.Stderr, stderr) {
			t.Errorf("%q %q: %.1000v", args, stdin, r)
		}
	}
	repl("", 0, "a\n[\n  1\n]\n", "", "-e", `console.log("\x1b]0;title\x07a"); [1]`)
	repl("\ufeffconst [n] = results[0].data\r\nn + 1\r\n", 0, "2\n", "")
	repl("", 0, `"`+strings.Repeat("x", 20000)+"\"\n", "", "-e", "'x'.repeat(20000)")
	repl("\nnope", 1, "", "2:1 Cannot find name 'nope'")
	repl("", 1, "", "Failed on line 1: unknown_run", "-e", "await odu.run_read({ runId: 'none' })")
	repl(" \n", 1, "", "empty")

	// A script's runs get the environment of whoever sent it.
	repo := s.Justfile("ci:\n    test $FLAVOUR = mint\n")
	s.Setenv("FLAVOUR", "mint")
	repl("const { runId } = await odu.run_start({ checkout: '"+repo.Dir+"', "+
		"expectedSha: '"+repo.SHA()+"', requestId: 'mint' });"+
		"(await odu.run_wait({ runId, settle: true, deadlineMs: 600000 })).passed", 0, "true\n", "")

	code, gate := s.held()
	cmd := s.Command(s.Dir, "odu", "repl", "--session", s.name, "-e", code)
	odutest.Check(t, cmd.Start())
	gate.Reached(1)
	odutest.Check(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 || s.read(7).Status != api.ScriptCancelled {
		t.Errorf("an interrupt gave %v and %+v", err, s.read(7))
	}

	t.Run("prompt", func(t *testing.T) {
		odutest.Need(t, "tmux")
		tmux := func(args ...string) string {
			args = append([]string{"-u", "-S", filepath.Join(s.Dir, "tmux")}, args...)
			return s.Run(s.Command(s.Dir, "tmux", args...)).Stdout
		}
		see := func(text string, keys ...string) {
			t.Helper()
			tmux(append([]string{"send-keys"}, keys...)...)
			odutest.Eventually(t, "the screen shows "+text, func() bool {
				return strings.Contains(tmux("capture-pane", "-p"), text)
			})
		}
		tmux("new-session", "-d", "-x", "150", "-y", "50", "odu repl; echo left $?; read end")
		defer tmux("kill-server")
		see("Console main.")
		see("> odu.run_list(", "odu.run_l", "Tab")
		see("> odu.run_list(\n>", "C-c")
		see("…", "[40, 2].reduce((a, b) => {", "Enter")
		see("42\n#8", "return a + b })", "Enter")
		tmux("set-buffer", "const n = results[0].data\nn + 1")
		tmux("paste-buffer", "-p")
		see("n + 1")
		see("43\n#9", "Enter")
		see("600000",
			"await odu.run_wait({ runId: (await odu.run_list({})).rows[0].runId, deadlineMs: 600000 })", "Enter")
		odutest.Eventually(t, "the script runs", func() bool { return len(s.Processes("__console-script")) > 0 })
		see("Cancelled", "C-c")
		see("left 0", "C-d")
	})
	gate.Open()

	repl("", 0, "3\n", "", "--no-service", "-e", "results.byOffset(2).data + 1")
	s.Quiet()
}
