package environ

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestCommandSearchesItsOwnPath(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("/bin/sh", filepath.Join(dir, "only-here")); err != nil {
		t.Fatal(err)
	}
	env := Env{"PATH=" + dir, "A=1"}.With("A=2")
	out, err := env.Command(t.Context(), "only-here", "-c", `printf %s "$A$HOME"`).Output()
	if err != nil || string(out) != "2" {
		t.Fatalf("got %q, %v", out, err)
	}
	if err := env.Command(t.Context(), "git").Run(); !errors.Is(err, exec.ErrNotFound) {
		t.Fatalf("git is not on that PATH, but running it gave %v", err)
	}
}

func TestEncodeKeepsEveryByte(t *testing.T) {
	env := Env{"A=\xff\n=", "B="}
	if got, err := Decode(env.Encode()); err != nil || !slices.Equal(got, env) {
		t.Fatalf("got %q, %v", got, err)
	}
}
