// Package hosts reads the hosts file, which says where each platform's lanes may run.
package hosts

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
	"github.com/odu-ci/odu/odu/internal/fleet/jobs"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface/remote"
)

// DefaultSource is the Source of the hosts that apply when there is no file.
const DefaultSource = "default"

const (
	localhost  = "localhost"
	localSlots = 4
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
		h.Slots = min(h.Slots, max(1, h.Jobs/jobs.MinShare))
	}
	return h
}

// LaneJobs is the most recipes that one lane runs at once. asked is the run's own number, or 0.
func (h Host) LaneJobs(asked, cpus int) int {
	return min(cmp.Or(asked, h.Jobs, defaultJobs(cpus)), cmp.Or(h.Jobs, maxJobs))
}

// Budget is how many recipes all local lanes together may run.
func (h Host) Budget() int {
	return cmp.Or(h.Jobs, max(defaultJobs(runtime.NumCPU()), jobs.MinShare*h.Slots))
}

func defaultJobs(cpus int) int { return max(cpus, 8) }

// A Pool is the hosts that can serve one platform, in order of preference.
type Pool []Host

// File is a hosts file. It is not changed after [Load].
type File struct {
	// Source is the file's path, or [DefaultSource].
	Source string
	pools  map[string]Pool
}

// Load reads the hosts file at path, or else the first that env leads to. With
// none at all, the one host is this machine. Its errors are refusals.
func Load(env environ.Env, path string) (*File, error) {
	path = cmp.Or(path, env.Get("ODU_HOSTS"))
	if path != "" {
		if !filepath.IsAbs(path) { // the caller's folder is not ours
			path = filepath.Join(env.Get("PWD"), path)
		}
		file, err := readHosts(path)
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New("there is no such file: create it, or correct or unset ODU_HOSTS")
		}
		return file, refuseHosts(path, err)
	}
	if home := env.Get("HOME"); filepath.IsAbs(home) {
		for _, app := range []string{"odu", "justci"} {
			path := filepath.Join(home, ".config", app, "hosts.json")
			file, err := readHosts(path)
			if !errors.Is(err, fs.ErrNotExist) {
				return file, refuseHosts(path, err)
			}
		}
	}
	here := Pool{Host{Name: localhost}.withDefaults()}
	return &File{Source: DefaultSource, pools: map[string]Pool{LocalPlatform(): here}}, nil
}

func refuseHosts(file string, err error) error {
	if err == nil {
		return nil
	}
	return api.Refuse(api.BadInput, "hosts file %s: %v", file, err)
}

// Platforms lists the platforms that have hosts, sorted.
func (f *File) Platforms() []string { return slices.Sorted(maps.Keys(f.pools)) }

// Pools returns the pool of each platform; with none named, of every platform
// that has hosts or a pin. Pins, each "PLATFORM=HOST", replace their platform's
// pool, and keep the settings that the file gives that host.
func (f *File) Pools(platforms, pins []string) (map[string]Pool, error) {
	pinned, err := f.pinned(pins)
	if err != nil {
		return nil, err
	}
	known := &File{Source: f.Source, pools: maps.Clone(f.pools)}
	maps.Copy(known.pools, pinned)
	if len(platforms) == 0 {
		platforms = known.Platforms()
	}
	if len(platforms) == 0 {
		const message = `hosts file %s names no host: to use this machine, write {%q: "localhost"} in it, or delete it`
		return nil, api.Refuse(api.NoVenue, message, f.Source, LocalPlatform())
	}
	pools := make(map[string]Pool, len(platforms))
	for _, platform := range platforms {
		pools[platform], err = known.Pool(platform)
		if err != nil {
			return nil, err
		}
		for _, host := range pools[platform] {
			if err := host.CanServe(platform); err != nil {
				return nil, err
			}
		}
	}
	return pools, nil
}

// Pool gives the hosts that are listed for a platform, or refuses one that has none.
func (f *File) Pool(platform string) (Pool, error) {
	if pool := f.pools[platform]; pool != nil {
		return pool, nil
	}
	if err := CheckPlatform(platform); err != nil {
		return nil, api.Refuse(api.BadInput, "%v", err)
	}
	where := f.Source
	if where == DefaultSource {
		where = "~/.config/odu/hosts.json"
	}
	const message = "no host for %s: add one to %s, name one with --host %s=HOST, or leave it out with --platform"
	return nil, api.Refuse(api.NoVenue, message, platform, where, platform)
}

// CanServe refuses this machine for another platform, where it would report a pass for what was never tested.
func (h Host) CanServe(platform string) error {
	if platform == LocalPlatform() || !h.Local() || h.Wrap != nil {
		return nil
	}
	const message = `localhost is %s and cannot stand for %s: ` +
		`name a host of that platform, or give localhost a "wrap" command that emulates it`
	return api.Refuse(api.NoVenue, message, LocalPlatform(), platform)
}

func (f *File) pinned(pins []string) (map[string]Pool, error) {
	pools := map[string]Pool{}
	for _, pin := range pins {
		platform, name, ok := strings.Cut(pin, "=")
		if !ok {
			const message = "host pin %q: write PLATFORM=HOST, as in %s=ci-1"
			return nil, api.Refuse(api.BadInput, message, pin, LocalPlatform())
		}
		if err := cmp.Or(CheckPlatform(platform), remote.CheckHost(name)); err != nil {
			return nil, api.Refuse(api.BadInput, "host pin %q: %v", pin, err)
		}
		name = canonical(name)
		host := Host{Name: name}.withDefaults()
		if i := f.pools[platform].Index(name); i >= 0 {
			host = f.pools[platform][i]
		}
		if pools[platform].Index(name) < 0 {
			pools[platform] = append(pools[platform], host)
		}
	}
	return pools, nil
}

// Index finds a host by its name, or gives -1.
func (p Pool) Index(name string) int {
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
