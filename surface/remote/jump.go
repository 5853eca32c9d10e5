package remote

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// jumpShell stands in for the user's shell, through which ssh starts its ProxyJump and ProxyCommand.
// That is the only way to reach those, since ssh passes no option on to them.
const jumpShell = `#!/bin/sh
command=${2#exec }
program=${command%% *}
case "$2" in "exec $program "*)
	case "$program" in ssh | */ssh) set -- -c "exec $program -o ControlMaster=no ${command#* }" ;; esac
esac
exec "$SURFACE_USER_SHELL" "$@"
`

// SSHEnv gives the environment for an ssh that has the option ControlMaster=no, so that the ssh which it starts for a
// jump host has it too. As the master, that one's end would cut everyone else's logins. [Connect] calls it itself.
//
// It keeps a small script in ~/.cache/NAME. Where it cannot, env stays as it is.
func SSHEnv(env []string, name string) []string {
	home := getenv(env, "HOME")
	if !filepath.IsAbs(home) || getenv(env, "SURFACE_USER_SHELL") != "" {
		return env
	}
	script := filepath.Join(home, ".cache", name, "jump-shell")
	const mayRun = 1 // X_OK, which a folder that is mounted noexec denies
	if keepScript(script, jumpShell) != nil || syscall.Access(script, mayRun) != nil {
		return env
	}
	shell := cmp.Or(getenv(env, "SHELL"), "/bin/sh")
	others := slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return entry == "SHELL="+shell })
	return append(others, "SHELL="+script, "SURFACE_USER_SHELL="+shell)
}

// keepScript writes a script unless it is there already. Others may be running it, or writing it too.
func keepScript(path, text string) error {
	old, _ := os.ReadFile(path) // there may be none
	if string(old) == text {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(path), "new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fresh := filepath.Join(dir, "script")
	if err := os.WriteFile(fresh, []byte(text), 0o700); err != nil {
		return err
	}
	return os.Rename(fresh, path)
}
