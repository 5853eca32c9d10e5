//go:build packages

package install

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestGoInstallFromAGitURL(t *testing.T) {
	w := odutest.New(t)
	source, sha := publish(w, t)
	bin := filepath.Join(w.Dir, "gobin")
	output(t, w.Dir, []string{
		// As in docs/install.md.
		"GOPRIVATE=github.com/odu-ci/odu", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + source.Dir + ".insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/odu-ci/odu",
		// A module cache of its own, filled from this machine's as far as that goes.
		"GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw -trimpath", "GOSUMDB=off",
		"GOPROXY=file://" + filepath.Join(goEnv(t, "GOMODCACHE"), "cache", "download") + "," + goEnv(t, "GOPROXY"),
		"GOBIN=" + bin,
	}, "go", "install", "github.com/odu-ci/odu/odu/cmd/odu@latest")
	if installed, _ := os.ReadDir(bin); len(installed) != 1 {
		t.Errorf("installed %v", installed)
	}
	newUser(w, t).usesOdu(filepath.Join(bin, "odu"), sha)
}
