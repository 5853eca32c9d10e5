//go:build packages

package install

import (
	"debug/buildinfo"
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestArchives(t *testing.T) {
	w := odutest.New(t)
	source, sha := publish(w, t)
	dist := filepath.Join(w.Dir, "dist")
	output(t, source.Dir, nil, "scripts/release", dist)
	if sums := output(t, dist, nil, "sha256sum", "-c", "SHA256SUMS"); strings.Count(sums, ": OK") != len(platforms) {
		t.Errorf("checksums:\n%s", sums)
	}
	for _, platform := range platforms {
		prefix := filepath.Join(w.Dir, platform)
		odutest.Check(t, os.Mkdir(prefix, 0o755))
		output(t, dist, nil, "sh", "-c", `tar -xzf odu-*-"$0".tar.gz --strip-components=1 -C "$1"`, platform, prefix)
		checkInstallation(t, prefix, "odu", platform)
	}
	// People link it into a folder on their PATH.
	link := filepath.Join(w.Dir, "odu")
	odutest.Check(t, os.Symlink(filepath.Join(w.Dir, odutest.Platform, "bin", "odu"), link))
	newUser(w, t).usesOdu(link, sha)
}

// checkInstallation looks at what scripts/install left in prefix.
func checkInstallation(t *testing.T, prefix, odu, platform string) {
	t.Helper()
	for _, worker := range platforms {
		checkExecutable(t, filepath.Join(prefix, "bin", "odu-runner-"+worker), worker)
	}
	bundled := []string{"==== Go ====", "solid-js", "TypeScript"}
	for _, module := range checkExecutable(t, filepath.Join(prefix, "bin", odu), platform).Deps {
		if !strings.HasPrefix(module.Path, "github.com/odu-ci/") {
			bundled = append(bundled, "==== "+module.Path+"@"+module.Version)
		}
	}
	for file, words := range map[string][]string{
		"doc/odu/NOTICES":                    bundled,
		"bash-completion/completions/odu":    {"complete ", " odu"},
		"zsh/site-functions/_odu":            {"#compdef odu"},
		"fish/vendor_completions.d/odu.fish": {"complete ", " odu"},
	} {
		text, err := os.ReadFile(filepath.Join(prefix, "share", file))
		odutest.Check(t, err)
		odutest.Says(t, string(text), words...)
	}
}

func checkExecutable(t *testing.T, path, platform string) *buildinfo.BuildInfo {
	t.Helper()
	info, err := buildinfo.ReadFile(path)
	odutest.Check(t, err)
	arch, system, _ := strings.Cut(strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(platform), "-")
	odutest.Says(t, info.String(), "GOARCH="+arch, "GOOS="+system, "CGO_ENABLED=0")
	if system == "linux" {
		file, err := elf.Open(path)
		odutest.Check(t, err)
		defer file.Close()
		if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
			t.Errorf("%s is not static", path)
		}
	}
	return info
}
