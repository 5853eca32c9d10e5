// Package site gives a benchmark an Odu of its own: a home, a state folder and
// a port that the user's real service knows nothing of.
package site

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
)

// Main is a benchmark's main function. It adds -rows to the flags that are
// declared and parses them, then calls measure with that pattern and the odu to
// measure. An interrupt ends ctx, and an error ends the process.
func Main(name, rowsUsage string, measure func(ctx context.Context, binary string, rows *regexp.Regexp) error) {
	rows := regexp.MustCompile("")
	flag.TextVar(rows, "rows", rows, rowsUsage)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	path, remove, err := binary()
	if err == nil {
		err = measure(ctx, path, rows)
		remove()
	}
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "bench/%s: %v\n", name, err)
		os.Exit(1)
	}
}

// binary is $ODU_BENCH_BIN, or else a build of this repository that remove deletes.
func binary() (path string, remove func(), err error) {
	if path := os.Getenv("ODU_BENCH_BIN"); path != "" {
		return path, func() {}, nil
	}
	dir, err := os.MkdirTemp("", "odu-bench-bin-")
	if err != nil {
		return "", nil, err
	}
	remove = func() { _ = os.RemoveAll(dir) }
	path = filepath.Join(dir, "odu")
	if err := Build(path); err != nil {
		remove()
		return "", nil, err
	}
	return path, remove, nil
}

// Build compiles this repository's odu to path.
func Build(path string) error {
	build := exec.Command("go", "build", "-o", path, "github.com/odu-ci/odu/odu/cmd/odu")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build odu: %w\n%s", err, out)
	}
	return nil
}

// A Site is one user's Odu. Its owner must Close it.
type Site struct {
	// Root is the home folder, which holds everything else unless State is changed.
	Root   string
	State  string
	Origin string
	// Env is added to every command's environment.
	Env []string

	odu string
}

// New makes a site for the odu at binary. The first command starts its service.
func New(binary string) (*Site, error) {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer port.Close()
	root, err := os.MkdirTemp("", "odu-bench-")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, err
	}
	return &Site{Root: root, State: filepath.Join(root, "state"), Origin: "http://" + port.Addr().String(), odu: binary}, nil
}

// Command prepares a program to run in dir as the site's user. The name "odu" is the binary under test.
func (s *Site) Command(dir, name string, args ...string) *exec.Cmd {
	if name == "odu" {
		name = s.odu
	}
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	cmd.Env = append([]string{
		"HOME=" + s.Root, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir(), "LANG=C",
		"ODU_STATE_DIR=" + s.State, "ODU_WEB_ORIGIN=" + s.Origin,
		// Nothing is posted, and if it were, it would reach only the site itself.
		"ODU_GITHUB_API=" + s.Origin + "/github",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=bench", "GIT_AUTHOR_EMAIL=bench@localhost",
		"GIT_COMMITTER_NAME=bench", "GIT_COMMITTER_EMAIL=bench@localhost",
		// With a secret in the environment, every log is masked.
		"BENCH_API_TOKEN=tok_4f9c2e71b8a05d36e1c7",
	}, s.Env...)
	return cmd
}

// Run runs a Command and gives its output. The error quotes what it said.
func (s *Site) Run(dir, name string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := s.Command(dir, name, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %s: %w\n%.2000s%.2000s", name, strings.Join(args, " "), err, &stderr, &stdout)
	}
	return stdout.String(), nil
}

// Repo commits files to a new repository, and gives its folder.
func (s *Site) Repo(name string, files map[string]string) (string, error) {
	dir := filepath.Join(s.Root, name)
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			return "", err
		}
	}
	_, err := s.Run(dir, "sh", "-c", "git init -q -b main && git add -A && git -c gc.auto=0 commit -qm first && git repack -adq")
	return dir, err
}

// Client reaches the running service over its WebSocket, as a browser does. The caller closes it.
func (s *Site) Client() *surface.Client { return surface.NewClient(surfaceapp.Dial(s.Origin)) }

// Close stops the service and any run that is left, and deletes Root.
func (s *Site) Close() error {
	_, err := s.Run(s.Root, "odu", "web", "--stop")
	return errors.Join(err, s.end(), os.RemoveAll(s.Root))
}
