// Package daemon is the life of Odu's per-user service: where it listens, which
// environment it keeps, and how commands find, start, upgrade and stop it. What
// the service answers is none of its business.
package daemon

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/state"
	"github.com/odu-ci/odu/odu/internal/sys/build"
	"github.com/odu-ci/odu/odu/internal/sys/crashpoint"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacedaemon"
)

// DefaultOrigin is where the service listens unless ODU_WEB_ORIGIN says otherwise.
const DefaultOrigin = "http://127.0.0.1:18440"

// Origin is the loopback origin that env asks for.
func Origin(env environ.Env) (string, error) {
	u, err := surfaceapp.ParseOrigin(cmp.Or(env.Get("ODU_WEB_ORIGIN"), DefaultOrigin))
	if err != nil {
		return "", fmt.Errorf("ODU_WEB_ORIGIN: %w", err)
	}
	if u.Scheme != "http" || !surfaceapp.IsLoopback(u.Hostname()) {
		return "", fmt.Errorf("ODU_WEB_ORIGIN is %s, but Odu serves only http on loopback, as in %s; "+
			"to be reached through a proxy, name the proxy's origin in ODU_WEB_ALLOWED_ORIGINS", u, DefaultOrigin)
	}
	if port, err := strconv.ParseUint(cmp.Or(u.Port(), "80"), 10, 16); err != nil || port == 0 {
		return "", fmt.Errorf("ODU_WEB_ORIGIN is %s, but a port is from 1 to 65535", u)
	}
	return u.String(), nil
}

// accessPolicy returns the options that say who gets in.
func accessPolicy(env environ.Env) (surfaceapp.Options, error) {
	access := surfaceapp.Options{
		Policy:         surfaceapp.Local,
		AllowedOrigins: strings.Fields(strings.ReplaceAll(env.Get("ODU_WEB_ALLOWED_ORIGINS"), ",", " ")),
	}
	if env.Get("ODU_WEB_TRUST_LOOPBACK") == "1" {
		access.Policy = surfaceapp.Anyone
	}
	for _, origin := range access.AllowedOrigins {
		if _, err := surfaceapp.ParseOrigin(origin); err != nil {
			return surfaceapp.Options{}, fmt.Errorf("ODU_WEB_ALLOWED_ORIGINS: %w", err)
		}
	}
	return access, nil
}

func openHome(env environ.Env) (state.Folders, surfacedaemon.Home, error) {
	folders, err := state.Dirs(env)
	if err == nil {
		_, err = folders.CheckFormat()
	}
	if err != nil {
		return folders, surfacedaemon.Home{}, err
	}
	home, err := surfacedaemon.OpenHome(folders.Service())
	if err != nil {
		err = fmt.Errorf("cannot use the state folder (ODU_STATE_DIR names another): %w", err)
	}
	return folders, home, err
}

func identity(origin string) surfacedaemon.Identity {
	b := build.Info()
	return surfacedaemon.Identity{
		SurfaceVersion: api.ProtocolVersion, Commit: b.Commit, BuildID: b.BuildID, Origin: origin,
	}
}

// ServiceEnv is the part of env that the service may keep. The service outlives
// the shell that started it and runs other projects' recipes for browser and
// HTTP callers, so it is a list of names, and none of them is a credential.
func ServiceEnv(env environ.Env) environ.Env {
	kept := env.Filter(func(name string) bool {
		switch name {
		case "HOME", "USER", "PATH", "LANG", "LANGUAGE", "TMPDIR",
			"ODU_STATE_DIR", "ODU_WEB_ORIGIN", "ODU_WEB_ALLOWED_ORIGINS", "ODU_WEB_TRUST_LOOPBACK",
			"ODU_HOSTS", "ODU_LEASE_LOCK", "ODU_GITHUB_API":
			return true
		case "LC_ALL", "LC_ADDRESS", "LC_COLLATE", "LC_CTYPE", "LC_IDENTIFICATION", "LC_MEASUREMENT", "LC_MESSAGES",
			"LC_MONETARY", "LC_NAME", "LC_NUMERIC", "LC_PAPER", "LC_TELEPHONE", "LC_TIME":
			return true // not LC_*: people carry secrets through ssh under that prefix
		}
		return strings.HasPrefix(name, "XDG_") || crashpoint.Keeps(name)
	})
	// The service does not run in the caller's folder.
	for _, name := range []string{"ODU_STATE_DIR", "ODU_HOSTS"} {
		if path := kept.Get(name); path != "" {
			if abs, err := filepath.Abs(path); err == nil {
				kept = kept.With(name + "=" + abs)
			}
		}
	}
	return kept
}
