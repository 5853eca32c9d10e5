package hosts

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// LocalPlatform is this machine's Nix system name, such as x86_64-linux.
func LocalPlatform() string { return PlatformOf(runtime.GOOS, runtime.GOARCH) }

// PlatformOf turns Go's names into Nix's.
func PlatformOf(goos, goarch string) string {
	names := map[string]string{
		"amd64": "x86_64", "arm64": "aarch64", "386": "i686", "arm": "armv7l",
		"ppc64le": "powerpc64le", "loong64": "loongarch64",
	}
	return cmp.Or(names[goarch], goarch) + "-" + goos
}

// CheckPlatform refuses a name that no machine has, since a lane for it would
// be missing from every run without a word.
func CheckPlatform(name string) error {
	arch, system, _ := strings.Cut(name, "-")
	arches := []string{"x86_64", "aarch64", "i686", "armv7l", "riscv64", "powerpc64le", "s390x", "loongarch64"}
	systems := []string{"linux", "darwin", "freebsd", "netbsd", "openbsd"}
	if slices.Contains(arches, arch) && slices.Contains(systems, system) {
		return nil
	}
	lower := strings.ToLower(name)
	mentions := func(hints ...string) bool {
		return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) })
	}
	arch, system, _ = strings.Cut(LocalPlatform(), "-")
	if mentions("arm", "arch", "aar") {
		arch = "aarch64"
	} else if mentions("86", "amd", "x64") {
		arch = "x86_64"
	}
	if mentions("dar", "rwin", "mac", "osx", "apple") {
		system = "darwin"
	} else if mentions("lin", "nux") {
		system = "linux"
	}
	return fmt.Errorf("%q is not a platform: write a Nix system name, such as %q", name, arch+"-"+system)
}
