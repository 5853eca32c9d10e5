package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/odu-ci/odu/bench/surface/peer"
)

// A side is one set-up of one program, with the command line that package peer describes.
type side struct {
	family, runtime, variant string
	serverArgs, clientArgs   []string
}

func (s side) name() string {
	if details := strings.Trim(s.runtime+", "+s.variant, ", "); details != "" {
		return s.family + " (" + details + ")"
	}
	return s.family
}

func (s side) command(program []string, args ...string) *exec.Cmd {
	cmd := exec.Command(program[0], slices.Concat(program[1:], args)...)
	cmd.Env = append(os.Environ(), "BENCH_VARIANT="+s.variant, "NODE_ENV=production")
	cmd.Stderr = os.Stderr
	return cmd
}

func output(dir string, args ...string) (string, error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

// build compiles the Go sides into dir, and bundles Effect's for each runtime.
func build(dir string) ([]side, error) {
	source, err := output("", "go", "list", "-f", "{{.Dir}}", "github.com/odu-ci/odu/bench/surface")
	if err != nil {
		return nil, err
	}
	if _, err := output(source, "go", "build", "-o", dir, "./sides/..."); err != nil {
		return nil, err
	}
	goSide := func(family, program, variant string) side {
		args := []string{filepath.Join(dir, program)}
		return side{family, "", variant, args, args}
	}
	jsonSide := func(family, program string) side {
		s := goSide(family, program, "")
		s.clientArgs = []string{filepath.Join(dir, "jsonclient")}
		return s
	}
	sides := []side{
		goSide(ours, "surface", ""), goSide(connectGo, "connect", "HTTP/1.1"), goSide(connectGo, "connect", "HTTP/2"),
		goSide(grpcGo, "grpc", ""), goSide(floor, "tcp", ""),
		jsonSide(oursPlain, "plain"), jsonSide(connectJSON, "connectjson"), jsonSide(huma, "huma"),
		goSide(oursViews, "views", peer.OwnViews), goSide(oursNoViews, "views", ""),
	}

	source = filepath.Join(source, "effect")
	if _, err := output(source, "npm", "ci", "--prefer-offline", "--no-audit"); err != nil {
		return nil, err
	}
	for _, runtime := range []string{"node", "bun"} {
		version, err := output("", runtime, "--version")
		if errors.Is(err, exec.ErrNotFound) {
			log.Printf("%s is not on the PATH, so Effect RPC is not measured on it", runtime)
			continue
		}
		if _, err := output(source, "npm", "run", "build:"+runtime); err != nil {
			return nil, err
		}
		built := filepath.Join(source, "node_modules", ".built", runtime)
		for _, variant := range []string{"JSON", "binary"} {
			sides = append(sides, side{
				effect, runtime + " " + strings.TrimPrefix(version, "v"), variant,
				[]string{runtime, filepath.Join(built, runtime+".js")}, []string{runtime, filepath.Join(built, "client.js")},
			})
		}
	}
	return sides, nil
}

// A process is a running side, which takes lines and answers with lines.
type process struct {
	cmd *exec.Cmd
	in  io.Writer
	out *bufio.Reader
}

func start(cmd *exec.Cmd) (*process, error) {
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &process{cmd, in, bufio.NewReader(out)}, cmd.Start()
}

func (p *process) line() (string, error) {
	defer time.AfterFunc(time.Minute, func() { _ = p.cmd.Process.Kill() }).Stop()
	line, err := p.out.ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("%s died, or was silent for a minute", p.cmd)
	}
	return strings.TrimSpace(line), nil
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait() // it reports the kill
}

// memory reads a field of the kernel's status, in bytes, or 0 if there is none.
func (p *process) memory(field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	match := regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kib, _ := strconv.ParseFloat(string(match[1]), 64) // they are digits
	return kib * 1024
}

func (s side) serve() (server *process, addr string, err error) {
	server, err = start(s.command(s.serverArgs, "serve"))
	if err != nil {
		return nil, "", err
	}
	addr, err = server.line()
	if err != nil {
		server.stop()
	}
	return server, addr, err
}
