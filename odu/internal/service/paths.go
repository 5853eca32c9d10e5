package service

import (
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/odu-ci/odu/odu/api"
)

// checkPath refuses a checkout's path that cannot be what the caller meant.
func checkPath(path string) error {
	if !filepath.IsAbs(path) {
		return api.Refuse(api.BadInput,
			"checkout must be an absolute path, since the service has no working folder of yours; got %.200q", path).
			Because(api.NoFolder, path)
	}
	// JSON has put that character in place of each byte that it cannot carry.
	if strings.ContainsRune(path, utf8.RuneError) {
		if _, err := os.Stat(path); err != nil {
			return api.Refuse(api.CheckoutRefused, "the path %.200s is not valid UTF-8; rename the folder", path)
		}
	}
	return nil
}

// expandHome reads a leading "~" as a shell would, for a path that was typed into a form.
func expandHome(path string) string {
	home, err := os.UserHomeDir()
	if err != nil || path != "~" && !strings.HasPrefix(path, "~/") {
		return path
	}
	return filepath.Join(home, path[1:])
}

// checkFolder is checkPath for a path in which git and just are to run.
func checkFolder(path string) error {
	if err := checkPath(path); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return api.Refuse(api.CheckoutRefused, "%s is a file, not a folder; give the folder that holds it, %s",
			path, filepath.Dir(path)).Because(api.NoFolder, path+" is a file")
	}
	return nil
}
