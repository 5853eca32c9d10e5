package environ

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Dropped is the variable in which Recall lists those that it has dropped, with spaces between.
const Dropped = "ODU_DROPPED"

// Remembered is an environment that is kept for later, when the login that it
// came from may have ended. Any number of goroutines may use it.
type Remembered struct {
	env      Env
	existing []string // the variables that named something on disk
}

// Remember notes which of e's variables name a file, a folder or a socket.
func (e Env) Remember() Remembered {
	remembered := Remembered{env: e}
	for _, entry := range e {
		name, value, _ := strings.Cut(entry, "=")
		path := pathIn(value)
		if path != "" && !isGone(path) {
			remembered.existing = append(remembered.existing, name)
		}
	}
	return remembered
}

// Recall gives the environment without the variables that name what has since
// gone, such as XDG_RUNTIME_DIR after a logout. One whose path had yet to be made stays.
func (r Remembered) Recall() Env {
	var gone []string
	for _, name := range r.existing {
		if isGone(pathIn(r.env.Get(name))) {
			gone = append(gone, name)
		}
	}
	if len(gone) == 0 {
		return r.env
	}
	all := append(strings.Fields(r.env.Get(Dropped)), gone...)
	return r.env.Without(gone...).With(Dropped + "=" + strings.Join(all, " "))
}

// pathIn gives the absolute path that a value is, or that a socket's address has, or else "".
func pathIn(value string) string {
	value = strings.TrimPrefix(value, "unix://")
	if address, ok := strings.CutPrefix(value, "unix:path="); ok { // as D-Bus spells it
		value, _, _ = strings.Cut(address, ",")
	}
	if !filepath.IsAbs(value) {
		return ""
	}
	return value
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
