//go:build packages

package install

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

var platforms = []string{"x86_64-linux", "aarch64-linux", "x86_64-darwin", "aarch64-darwin"}

// output runs a step of a build, which must succeed and may take any time.
func output(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", args, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func goEnv(t *testing.T, name string) string { return output(t, "", nil, "go", "env", name) }

// publish commits the working tree to a new repository, and gives that and the commit.
func publish(w *odutest.World, t *testing.T) (repo *odutest.Repo, sha string) {
	repo = &odutest.Repo{W: w, Dir: filepath.Join(w.Dir, "source")}
	output(t, w.Dir, w.Env, "git", "init", "-q", repo.Dir)
	repo.Git("--work-tree", odutest.Root(), "add", "-A")
	repo.Git("commit", "-qm", "Publish")
	repo.Git("reset", "-q", "--hard")
	return repo, repo.SHA()
}

// user has git and just, and neither Go, the source nor another odu.
type user struct {
	*odutest.World
	t       *testing.T
	project string
}

const nobody = 65534

// newUser takes over a world in which a package has been built.
func newUser(w *odutest.World, t *testing.T) user {
	odutest.Need(t, "curl")
	u := user{w, t, w.Justfile(`
		[metadata("ci")]
		ci: good bad
		good:
		    test "$(id -u)" != 0
		bad:
		    @echo the last words; exit 3
	`).Dir}
	odutest.Check(t, os.RemoveAll(filepath.Join(w.Dir, "source")))
	odutest.Check(t, os.Remove(filepath.Join(w.Bin, "odu")))
	output(t, "", nil, "cp", program(t, "just"), w.Bin)
	w.Setenv("PATH", w.Bin+":/usr/bin:/bin")
	w.Env = w.Env.Without("ODU_STATE_DIR")
	if os.Getuid() == 0 {
		output(t, "", nil, "chown", "-hR", "65534:65534", w.Dir)
	}
	return u
}

func program(t *testing.T, name string) string {
	path, err := exec.LookPath(name)
	odutest.Check(t, err)
	path, err = filepath.EvalSymlinks(path)
	odutest.Check(t, err)
	return path
}

func (u user) command(args ...string) *exec.Cmd {
	cmd := u.Command(u.project, args[0], args[1:]...)
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (u user) exits(code int, args ...string) string {
	u.t.Helper()
	result := u.Run(u.command(args...))
	if result.Code != code {
		u.t.Fatalf("%q: want exit %d, got %v", args, code, result)
	}
	return result.Stdout
}

// usesOdu does what a new user does with the installed odu, which must be a build of the commit sha.
func (u user) usesOdu(odu, sha string) {
	t := u.t
	t.Helper()
	var build api.Build
	odutest.Check(t, json.Unmarshal([]byte(u.exits(0, odu, "version", "-o", "json")), &build))
	if !regexp.MustCompile(`^0\.0\.0-\d{14}-`+sha[:12]+`$`).MatchString(build.OduVersion) ||
		len(build.Commit) < 12 || !strings.HasPrefix(sha, build.Commit) || len(build.BuildID) != 16 {
		t.Errorf("a build of %s says that it is %+v", sha, build)
	}
	odutest.Says(t, u.exits(1, odu, "run"), "the last words")
	u.exits(0, odu, "run", "good")
	odutest.Says(t, u.exits(0, odu, "surface", "get", "service", "--json"), build.BuildID, build.OduVersion)

	origin := strings.TrimSpace(u.exits(0, odu, "web"))
	assets := regexp.MustCompile(`/assets/[^"]+`).FindAllString(u.exits(0, "curl", "-fsS", origin), -1)
	if len(assets) == 0 {
		t.Error("the page names no script")
	}
	for _, asset := range assets {
		if body := u.exits(0, "curl", "-fsS", u.Origin+asset); body == "" || strings.HasPrefix(body, "<") {
			t.Errorf("%s is %.80q", asset, body)
		}
	}
	u.exits(0, odu, "web", "--stop")
}
