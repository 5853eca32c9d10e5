package reuse

import (
	"cmp"
	"net/url"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/footprint"
)

// docs/reuse.md gives the lists in this file, and a test holds it to them.

// runVariables only describe this run. Those of the justfile's runner start with carrierPrefix.
var runVariables = []string{"ODU_RUN_ID", "ODU_NODE", "ODU_ATTEMPT", "ODU_PROCESS", "ODU_LOCKS"}

const (
	carrierPrefix  = "ODU_JUST_"
	variablePrefix = "the variable "
)

var word = regexp.MustCompile(`\w+`)

// variables gives the environment's values that count for a recipe with this text.
func variables(env environ.Env, text string) map[string]string {
	words := word.FindAllString(text, -1)
	values := map[string]string{}
	for _, entry := range withoutHook(env) {
		name, value, _ := strings.Cut(entry, "=")
		onlyIfNamed := name == footprint.CommitVariable || slices.Contains(environ.SessionVariables, name)
		switch {
		case slices.Contains(runVariables, name) || strings.HasPrefix(name, carrierPrefix):
		case onlyIfNamed && (name == "_" || !slices.Contains(words, name)):
		default:
			values[variablePrefix+name] = value
		}
	}
	return values
}

// withoutHook undoes what git adds for a hook: its own programs, at the start of PATH.
func withoutHook(env environ.Env) environ.Env {
	programs := env.Get("GIT_EXEC_PATH")
	rest, added := strings.CutPrefix(env.Get("PATH"), programs+":")
	if programs == "" || !added {
		return env
	}
	return env.Without("GIT_EXEC_PATH").With("PATH=" + rest)
}

// proxyPorts are those of the configured proxies. To talk to one on this machine is to use the network.
func proxyPorts(env environ.Env) []string {
	var ports []string
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy"} {
		for _, value := range []string{env.Get(name), env.Get(strings.ToUpper(name))} {
			if !strings.Contains(value, "://") {
				value = "http://" + value
			}
			proxy, err := url.Parse(value)
			if err == nil && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, proxy.Hostname()) {
				ports = append(ports, proxy.Port())
			}
		}
	}
	return ports
}

// stores are where tools keep what only makes them quicker, or is only a log or a lock.
// Each tool checks an entry against the real inputs, which the watcher sees it do.
func stores(env environ.Env) []string {
	// or gives a variable's value, and otherwise a path under a folder.
	or := func(name, folder, path string) string { return cmp.Or(env.Get(name), filepath.Join(folder, path)) }
	home := env.Get("HOME")
	cache := or("XDG_CACHE_HOME", home, ".cache")
	temp := cmp.Or(env.Get("TMPDIR"), "/tmp")
	goPath, _, _ := strings.Cut(or("GOPATH", home, "go"), ":")
	npm := cmp.Or(env.Get("NPM_CONFIG_CACHE"), or("npm_config_cache", home, ".npm"))
	cargo := or("CARGO_HOME", home, ".cargo")
	paths := []string{
		or("GOCACHE", cache, "go-build"),
		or("XDG_CONFIG_HOME", home, ".config") + "/go/telemetry",
		or("GOMODCACHE", goPath, "pkg/mod") + "/cache/lock",
		or("GOLANGCI_LINT_CACHE", cache, "golangci-lint"),
		npm + "/_cacache", npm + "/_logs", npm + "/_update-notifier-last-checked",
		or("NODE_COMPILE_CACHE", temp, "node-compile-cache"),
		or("PNPM_HOME", or("XDG_DATA_HOME", home, ".local/share"), "pnpm") + "/store",
		or("XDG_STATE_HOME", home, ".local/state") + "/pnpm",
		cache + "/pnpm",
		cache + "/biome",
		cargo + "/.package-cache", cargo + "/.package-cache-mutate",
		cargo + "/.global-cache", cargo + "/.global-cache-journal", cargo + "/.global-cache-wal",
		or("PIP_CACHE_DIR", cache, "pip"),
		or("UV_CACHE_DIR", cache, "uv"),
	}
	name := cmp.Or(env.Get("LOGNAME"), env.Get("USER"))
	if me, err := user.Current(); err == nil {
		name = cmp.Or(name, me.Username)
	}
	paths = append(paths, temp+"/pytest-of-"+name)
	if runtime := env.Get("XDG_RUNTIME_DIR"); runtime != "" {
		paths = append(paths, runtime+"/just")
	}
	// A store that is all of a shared folder would hide everything else there.
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return !filepath.IsAbs(path) || slices.Contains([]string{"/", home, cache, temp}, filepath.Clean(path))
	})
	for i, path := range paths {
		paths[i] = realPath(path)
	}
	return paths
}
