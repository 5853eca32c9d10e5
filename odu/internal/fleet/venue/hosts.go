// Package venue decides where a lane runs and when: it reads the hosts file,
// queues for a host's slots, starts the worker there, and shares this machine's
// job budget between runs.
//
// Runs are separate processes that may die at any moment, so there is no
// arbiter. Everything held is a kernel lock, and nobody polls: see [post].
package venue

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface/remote"
)

// DefaultSource is the Source of the hosts that apply when there is no file.
const DefaultSource = "default"

const (
	localhost  = "localhost"
	localSlots = 4
	// minShare lets a quick failure show beside a slow recipe in every lane.
	minShare = 2
)

// A Host is a machine, or a scheduler's command, with room for Slots lanes.
type Host struct {
	Name    string   `json:"host"`
	Slots   int      `json:"slots"`
	Jobs    int      `json:"jobs,omitzero"` // 0 when not stated
	PassEnv []string `json:"passEnv,omitempty"`
	Wrap    []string `json:"wrap,omitempty"`
	Exec    []string `json:"exec,omitempty"`
}

// Local reports whether the host is this machine, reached without ssh.
func (h Host) Local() bool { return h.Name == localhost && h.Exec == nil }

// withDefaults fills in the slots.
func (h Host) withDefaults() Host {
	if !h.Local() {
		h.Slots = cmp.Or(h.Slots, 1)
		return h
	}
	h.Slots = cmp.Or(h.Slots, localSlots)
	if h.Jobs > 0 { // more lanes than this could not each have their least share
		h.Slots = min(h.Slots, max(1, h.Jobs/minShare))
	}
	return h
}

// budget is how many recipes all local lanes together may run.
func (h Host) budget() int {
	return cmp.Or(h.Jobs, max(defaultJobs(runtime.NumCPU()), minShare*h.Slots))
}

func defaultJobs(cpus int) int { return max(cpus, 8) }

// A Pool is the hosts that can serve one platform, in order of preference.
type Pool []Host

// Hosts is a hosts file. It is not changed after [Load].
type Hosts struct {
	// Source is the file's path, or [DefaultSource].
	Source string
	pools  map[string]Pool
}

// Load reads the hosts file: file, or else the first that env leads to. With
// none at all, the one host is this machine. Its errors are refusals.
func Load(env environ.Env, file string) (*Hosts, error) {
	if file = cmp.Or(file, env.Get("ODU_HOSTS")); file != "" {
		if !filepath.IsAbs(file) { // the caller's folder is not ours
			file = filepath.Join(env.Get("PWD"), file)
		}
		hosts, err := readHosts(file)
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New("there is no such file: create it, or correct or unset ODU_HOSTS")
		}
		return hosts, refuseHosts(file, err)
	}
	if home := env.Get("HOME"); filepath.IsAbs(home) {
		for _, app := range []string{"odu", "justci"} {
			file := filepath.Join(home, ".config", app, "hosts.json")
			if hosts, err := readHosts(file); !errors.Is(err, fs.ErrNotExist) {
				return hosts, refuseHosts(file, err)
			}
		}
	}
	return &Hosts{Source: DefaultSource, pools: map[string]Pool{LocalPlatform(): {Host{Name: localhost}.withDefaults()}}}, nil
}

func refuseHosts(file string, err error) error {
	if err == nil {
		return nil
	}
	return api.Refuse(api.BadInput, "hosts file %s: %v", file, err)
}

// Platforms lists the platforms that have hosts, sorted.
func (h *Hosts) Platforms() []string { return slices.Sorted(maps.Keys(h.pools)) }

// Pools returns the pool of each platform; with none named, of every platform
// that has hosts or a pin. Pins, each "PLATFORM=HOST", replace their platform's
// pool, and keep the settings that the file gives that host.
func (h *Hosts) Pools(platforms, pins []string) (map[string]Pool, error) {
	known, err := h.pinned(pins)
	if err != nil {
		return nil, err
	}
	for platform, pool := range h.pools {
		if known[platform] == nil {
			known[platform] = pool
		}
	}
	if len(platforms) == 0 {
		platforms = slices.Sorted(maps.Keys(known))
	}
	if len(platforms) == 0 {
		return nil, api.Refuse(api.NoVenue, `hosts file %s names no host: to use this machine, write {%q: "localhost"} in it, or delete it`, h.Source, LocalPlatform())
	}
	pools := make(map[string]Pool, len(platforms))
	for _, platform := range platforms {
		if pools[platform], err = h.usable(platform, known[platform]); err != nil {
			return nil, err
		}
	}
	return pools, nil
}

func (h *Hosts) usable(platform string, pool Pool) (Pool, error) {
	if err := checkPlatform(platform); err != nil && pool == nil {
		return nil, api.Refuse(api.BadInput, "%v", err)
	}
	if pool == nil {
		where := h.Source
		if where == DefaultSource {
			where = "~/.config/odu/hosts.json"
		}
		return nil, api.Refuse(api.NoVenue, "no host for %s: add one to %s, name one with --host %s=HOST, or leave it out with --platform", platform, where, platform)
	}
	// A pass here would be reported for a platform that was never tested.
	if platform != LocalPlatform() && slices.ContainsFunc(pool, func(host Host) bool { return host.Local() && host.Wrap == nil }) {
		return nil, api.Refuse(api.NoVenue, `localhost is %s and cannot stand for %s: name a host of that platform, or give localhost a "wrap" command that emulates it`, LocalPlatform(), platform)
	}
	return pool, nil
}

func (h *Hosts) pinned(pins []string) (map[string]Pool, error) {
	pools := map[string]Pool{}
	for _, pin := range pins {
		platform, name, ok := strings.Cut(pin, "=")
		if !ok {
			return nil, api.Refuse(api.BadInput, "host pin %q: write PLATFORM=HOST, as in %s=ci-1", pin, LocalPlatform())
		}
		if err := cmp.Or(checkPlatform(platform), remote.CheckHost(name)); err != nil {
			return nil, api.Refuse(api.BadInput, "host pin %q: %v", pin, err)
		}
		name = canonical(name)
		host := Host{Name: name}.withDefaults()
		if i := h.pools[platform].index(name); i >= 0 {
			host = h.pools[platform][i]
		}
		if pools[platform].index(name) < 0 {
			pools[platform] = append(pools[platform], host)
		}
	}
	return pools, nil
}

func (p Pool) index(name string) int {
	return slices.IndexFunc(p, func(h Host) bool { return h.Name == name })
}

// Names lists the hosts' names.
func (p Pool) Names() []string {
	names := make([]string, len(p))
	for i, host := range p {
		names[i] = host.Name
	}
	return names
}
