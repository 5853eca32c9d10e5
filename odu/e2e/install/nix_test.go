//go:build packages

package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/odu/internal/odutest"
)

// The real Nix builds the real flake into a store of its own, against the stand-in for nixpkgs in testdata.
func TestTheFlakeOffline(t *testing.T) {
	odutest.Need(t, "nix")
	w := odutest.New(t)
	source, _ := publish(w, t)
	nixDir := filepath.Join(w.Dir, "nix")
	w.Write(filepath.Join(nixDir, "registry.json"), `{"version": 2, "flakes": []}`)
	//nolint:misspell // Nix's own word
	w.Write(filepath.Join(nixDir, "nix.conf"),
		"experimental-features = nix-command flakes\nsubstituters =\nbuild-users-group =\n"+
			"sandbox = false\nflake-registry = "+filepath.Join(nixDir, "registry.json")+"\n")
	w.Env = w.Env.With("NIX_REMOTE=local", "NIX_CONF_DIR="+nixDir, "NIX_STORE_DIR="+nixDir+"/store",
		"NIX_STATE_DIR="+nixDir+"/state", "NIX_LOG_DIR="+nixDir+"/log")
	nix := func(args ...string) string {
		return output(t, source.Dir, w.Env, append([]string{"nix", "--offline"}, args...)...)
	}
	// The committed lock answers flake.nix as it stands.
	odutest.Says(t, nix("flake", "metadata", "--no-update-lock-file"), "github:NixOS/nixpkgs/")

	nix("flake", "lock", "--override-input", "nixpkgs", "path:"+standIn(w, t))
	source.Commit(nil)
	sha, flake := source.SHA(), filepath.Join(w.Dir, "flake")
	source.Git("clone", "-q", ".", flake)
	nix("flake", "check", "--print-build-logs")
	result := filepath.Join(w.Dir, "result")
	nix("build", "--out-link", result, ".#odu", ".#odu-runner")
	checkInstallation(t, result, ".odu-wrapped", odutest.Platform)
	checkExecutable(t, result+"-1/bin/odu-runner", odutest.Platform)

	odutest.Check(t, os.Symlink(program(t, "nix"), filepath.Join(w.Bin, "nix")))
	u, odu := newUser(w, t), filepath.Join(result, "bin", "odu")
	odutest.Check(t, os.Remove(filepath.Join(w.Bin, "just"))) // the package brings one
	u.usesOdu(odu, sha)
	w.Script("just", "echo the just of the user >&2; exit 1")
	odutest.Says(t, u.Run(u.command(odu, "run")).Stderr, "the just of the user")
	odutest.Check(t, os.Remove(filepath.Join(w.Bin, "just")))

	odutest.Says(t, u.exits(0, "nix", "run", flake, "--", "web"), w.Origin)
	w.Setenv("ODU_FLAKE", flake)
	launcher := u.command(filepath.Join(flake, "odu/internal/face/agent/skill/bin/serve"))
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(w.Context(),
		&mcp.CommandTransport{Command: launcher}, nil)
	odutest.Check(t, err)
	defer session.Close()
	tools, err := session.ListTools(w.Context(), nil)
	odutest.Check(t, err)
	if !slices.ContainsFunc(tools.Tools, func(tool *mcp.Tool) bool { return tool.Name == "run_start" }) {
		t.Errorf("the launcher's tools are %v", tools.Tools)
	}
}

// standIn writes the stand-in for nixpkgs, which takes this machine's programs and Go's caches.
func standIn(w *odutest.World, t *testing.T) string {
	dir := filepath.Join(w.Dir, "nixpkgs")
	odutest.Check(t, os.CopyFS(dir, os.DirFS("testdata/nixpkgs")))
	programs := map[string]string{"go": filepath.Join(goEnv(t, "GOROOT"), "bin", "go")}
	for name := range strings.FieldsSeq("bash git just") {
		programs[name] = program(t, name)
	}
	host, err := json.Marshal(map[string]any{"programs": programs,
		"goEnv": fmt.Sprintf("GOCACHE=%q GOMODCACHE=%q GOPROXY=off", goEnv(t, "GOCACHE"), goEnv(t, "GOMODCACHE"))})
	odutest.Check(t, err)
	w.Write(filepath.Join(dir, "host.json"), string(host))
	return dir
}
