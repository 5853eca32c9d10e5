package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/odu-ci/odu/bench/internal/site"
	"github.com/odu-ci/odu/surface/remote/remotetest"
)

// A host is a site whose one host, "box", is an sshd of its own.
type host struct {
	*site.Site
	ctx       context.Context
	repo, ssh string
}

func (b *bench) onHost(slots int, justfile string, measure func(*host) error) (err error) {
	s, err := site.New(b.binary)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	box, err := remotetest.NewSSHD(s.Root)
	if err != nil {
		return err
	}
	defer box.Close()
	h := &host{Site: s, ctx: b.ctx, ssh: filepath.Join(box.Bin, "ssh")}
	hosts := filepath.Join(s.Root, "hosts.json")
	s.Env = append(s.Env, "PATH="+box.Path(), "ODU_HOSTS="+hosts, "ODU_LEASE_LOCK="+filepath.Join(s.Root, "lease"))
	platform := strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64").Replace(runtime.GOARCH) + "-" + runtime.GOOS
	if err := os.WriteFile(hosts, fmt.Appendf(nil, `{%q: {"host": "box", "slots": %d}}`, platform, slots), 0o600); err != nil {
		return err
	}
	if h.repo, err = s.Repo("repo", map[string]string{"justfile": justfile}); err != nil {
		return err
	}
	return measure(h)
}

// run is `odu run`, which must pass.
func (h *host) run(args ...string) error {
	if err := h.ctx.Err(); err != nil {
		return err
	}
	_, err := h.Run(h.repo, "odu", append([]string{"run"}, args...)...)
	return err
}

// shareConnections gives every ssh the settings of a user who keeps a connection open.
func (h *host) shareConnections() error {
	script, err := os.ReadFile(h.ssh)
	if err != nil {
		return err
	}
	options := fmt.Sprintf(`-o ControlMaster=auto -o ControlPersist=60 -o ControlPath=%s/master "$@"`, h.Root)
	return os.WriteFile(h.ssh, []byte(strings.Replace(string(script), `"$@"`, options, 1)), 0o700)
}

// watchCoordinator samples the next coordinator until stop, which gives its own
// CPU time in seconds, without that of its ssh processes, and its peak memory.
func (h *host) watchCoordinator() (stop func() (cpu, memory float64)) {
	var cpu, memory float64
	done, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		var coordinator site.Process
		for {
			select {
			case <-done:
				return
			case <-time.After(5 * time.Millisecond):
			}
			if coordinator.PID != 0 {
				cpu, memory = max(cpu, cpuSeconds(coordinator.PID)), max(memory, coordinator.Peak())
				continue
			}
			for _, p := range h.Processes() {
				if line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", p.PID)); p.Odu && strings.Contains(string(line), "__coordinator") {
					coordinator = p
				}
			}
		}
	}()
	return func() (float64, float64) {
		close(done)
		<-ended
		return cpu, memory
	}
}

// cpuSeconds is 0 for a process that has ended.
func cpuSeconds(pid int) float64 {
	const ticksPerSecond = 100
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var user, system float64
	if fields := strings.Fields(string(stat)); len(fields) > 14 {
		_, _ = fmt.Sscan(fields[13]+" "+fields[14], &user, &system)
	}
	return (user + system) / ticksPerSecond
}
