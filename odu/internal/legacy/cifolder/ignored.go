package cifolder

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"

	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// ignoreCheck asks one git process about path after path. The question cannot be asked
// once for .ci itself: git may ignore a folder's name and not its files, or track one of them.
// It is for one goroutine at a time.
type ignoreCheck struct {
	cmd       *exec.Cmd
	questions io.WriteCloser
	answers   *bufio.Reader
}

func startIgnoreCheck(env environ.Env, checkout string) (*ignoreCheck, error) {
	env = git.ForUser(env, checkout).WithEnv("GIT_FLUSH=1").Env()
	cmd := env.Command(context.Background(), "git", "-c", "core.fsmonitor=false",
		"check-ignore", "--stdin", "-z", "--verbose", "--non-matching")
	cmd.Dir = checkout
	questions, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	return &ignoreCheck{cmd, questions, bufio.NewReader(answers)}, nil
}

// ignores reports whether git would leave the path out of a commit. It is false if git does not say.
func (c *ignoreCheck) ignores(path string) bool {
	if _, err := io.WriteString(c.questions, path+"\x00"); err != nil {
		return false
	}
	// An answer is the pattern's file, its line, the pattern and the path.
	var fields [4]string
	for i := range fields {
		field, err := c.answers.ReadString(0)
		if err != nil {
			return false
		}
		fields[i] = strings.TrimSuffix(field, "\x00")
	}
	pattern := fields[2]
	return pattern != "" && !strings.HasPrefix(pattern, "!")
}

func (c *ignoreCheck) close() {
	c.questions.Close()
	_ = c.cmd.Wait() // its exit only says whether any path was ignored
}
