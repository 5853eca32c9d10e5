package monitor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/surface"
)

// NewServer returns a server of this machine, which it samples every second until ctx ends.
func NewServer(ctx context.Context) (*surface.Server, error) {
	srv := surface.NewServer(Top)
	load, processes := Load.Serve(srv, 0), Processes.Serve(srv)
	Kill.Serve(srv, kill)

	sample := func() error {
		average, loadErr := readLoad()
		all, processErr := readProcesses()
		if err := errors.Join(loadErr, processErr); err != nil {
			return err
		}
		load.Set(average)
		processes.Replace(all) // subscribers get only what differs
		return nil
	}
	if err := sample(); err != nil {
		return nil, err
	}
	go func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			if err := sample(); err != nil {
				srv.Logger().Warn("keeping the last sample", "error", err)
			}
		}
	}()
	return srv, nil
}

func kill(_ context.Context, in Signal) (struct{}, error) {
	if err := syscall.Kill(in.PID, unix.SignalNum("SIG"+in.Signal)); err != nil {
		return struct{}{}, CannotSignal{in.PID, err.Error()}
	}
	return struct{}{}, nil
}

var (
	loadAverage = regexp.MustCompile(`load averages?: ([\d.]+)`)
	processRow  = regexp.MustCompile(`(?m)^ *(\d+) +([\d.]+) +(\d+) +(.*)$`)
)

// find runs a program and returns the matches in its output, of which there must be one.
func find(pattern *regexp.Regexp, program string, args ...string) ([][]string, error) {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "LC_ALL=C") // for a decimal point
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", program, err)
	}
	matches := pattern.FindAllStringSubmatch(string(out), -1)
	if matches == nil {
		return nil, fmt.Errorf("%s printed %.100q", program, out)
	}
	return matches, nil
}

func readLoad() (float64, error) {
	matches, err := find(loadAverage, "uptime")
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(matches[0][1], 64)
}

func readProcesses() (map[string]Process, error) {
	rows, err := find(processRow, "ps", "-A", "-o", "pid,pcpu,rss,comm")
	all := map[string]Process{}
	for _, row := range rows {
		pid, _ := strconv.Atoi(row[1]) // the pattern admits only numbers
		cpu, _ := strconv.ParseFloat(row[2], 64)
		kib, _ := strconv.Atoi(row[3])
		all[row[1]] = Process{PID: pid, Command: row[4], CPU: cpu, Memory: kib << 10}
	}
	return all, err
}
