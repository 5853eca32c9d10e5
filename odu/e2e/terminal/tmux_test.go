package terminal

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// ask runs a command of the user's own tmux server.
func (u *user) ask(ts *testscript.TestScript, args ...string) string {
	args = append([]string{"-u", "-S", filepath.Join(u.Dir, "tmux"), "-f", os.DevNull}, args...)
	out, err := u.Command(ts.MkAbs("."), "tmux", args...).CombinedOutput()
	if err != nil {
		ts.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

// tmux ARG... is ask for scripts.
func (u *user) tmux(ts *testscript.TestScript, args []string) {
	_, _ = io.WriteString(ts.Stdout(), u.ask(ts, args...)) // it is a buffer
}

// terminal COLUMNS ROWS opens a shell in the current folder.
func (u *user) terminal(ts *testscript.TestScript, args []string) {
	u.ask(ts, "set", "-g", "status", "off", ";", "new-session", "-d", "-x", args[0], "-y", args[1],
		"env", "PS1=$ ", "HISTFILE="+os.DevNull, "bash", "--norc")
	ts.Defer(func() { u.ask(ts, "kill-server") })
	u.see(ts, []string{`^\$`})
}

// type LINE enters a command line on an empty screen, so that nothing earlier can match.
func (u *user) typeLine(ts *testscript.TestScript, args []string) {
	u.ask(ts, "send-keys", "clear", "Enter")
	u.see(ts, []string{`\A\$\n+\z`})
	u.ask(ts, "send-keys", "-l", args[0]+"\r")
}

// keys KEY... presses keys, by tmux's names for them.
func (u *user) keys(ts *testscript.TestScript, args []string) {
	u.ask(ts, append([]string{"send-keys"}, args...)...)
}

// resize COLUMNS ROWS.
func (u *user) resize(ts *testscript.TestScript, args []string) {
	u.ask(ts, "resize-window", "-x", args[0], "-y", args[1])
}

// see PATTERN waits until the screen matches. That screen then counts as the last output.
func (u *user) see(ts *testscript.TestScript, args []string) {
	re := pattern(ts, args[0])
	until(ts, func() error {
		screen := u.ask(ts, "capture-pane", "-p")
		if !re.MatchString(screen) {
			return fmt.Errorf("no match on this screen:\n%s", screen)
		}
		_, err := io.WriteString(ts.Stdout(), screen)
		return err
	})
}

// modes MODE... wants the terminal in just these of alternate, mouse and cursor.
func (u *user) modes(ts *testscript.TestScript, want []string) {
	got := strings.Fields(u.ask(ts, "display-message", "-p",
		"#{?alternate_on,alternate,} #{?mouse_any_flag,mouse,} #{?cursor_flag,cursor,}"))
	if fmt.Sprint(got) != fmt.Sprint(want) {
		ts.Fatalf("the terminal's modes are %v", got)
	}
}
