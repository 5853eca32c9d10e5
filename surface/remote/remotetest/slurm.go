package remotetest

import (
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Slurm is a cluster of one node with four CPUs.
type Slurm struct {
	// Env is the variable, as NAME=value, that leads srun and its kin to the cluster.
	Env string
}

// StartSlurm starts munged, slurmctld and slurmd, which needs root.
func StartSlurm(t testing.TB) *Slurm {
	t.Helper()
	munged, controller, node, sinfo := tool(t, "munged"), tool(t, "slurmctld"), tool(t, "slurmd"), tool(t, "sinfo")
	if os.Geteuid() != 0 {
		t.Skip("slurmd needs root")
	}
	dir, err := os.MkdirTemp("", "slurm") // short, for the sockets in it
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	in := func(name string) string { return filepath.Join(dir, name) }
	must(t, os.Mkdir(in("spool"), 0o700))
	machine, err := os.Hostname()
	must(t, err)
	machine, _, _ = strings.Cut(machine, ".")
	must(t, write(in("key"), "%s%s", rand.Text(), rand.Text()))
	must(t, write(in("slurm.conf"), `ClusterName=test
SlurmctldHost=%[2]s(127.0.0.1)
SlurmctldPort=%[3]d
SlurmdPort=%[4]d
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=%[1]s/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
MessageTimeout=60
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=n1 NodeHostname=%[2]s NodeAddr=127.0.0.1 CPUs=4 State=UNKNOWN
PartitionName=ci Nodes=n1 Default=YES State=UP
`, dir, machine, freePort(t), freePort(t)))

	s := &Slurm{Env: "SLURM_CONF=" + in("slurm.conf")}
	log, err := os.Create(in("log"))
	must(t, err)
	defer log.Close()
	daemon := func(argv ...string) {
		cmd := s.Command(argv...)
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
		must(t, cmd.Start())
		t.Cleanup(func() {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
			_ = cmd.Wait()
		})
	}
	await := func(what string, ready func() bool) {
		for deadline := time.Now().Add(2 * time.Minute); !ready(); time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				text, _ := os.ReadFile(in("log"))
				t.Fatalf("%s did not come up:\n%s", what, text)
			}
		}
	}
	daemon(
		munged,
		"-F",
		"-f",
		"--socket="+in("munge.sock"),
		"--key-file="+in("key"),
		"--pid-file="+in("munged.pid"),
		"--seed-file="+in("seed"),
	)
	await("munged", func() bool { _, err := os.Stat(in("munge.sock")); return err == nil })
	daemon(controller, "-D")
	daemon(node, "-D", "-N", "n1")
	await("the node", func() bool {
		state, _ := s.Command(sinfo, "-h", "-o", "%T").Output()
		return strings.TrimSpace(string(state)) == "idle"
	})
	// A job's step outlives slurmd, so let the queue empty first.
	t.Cleanup(func() {
		_ = s.Command("scancel", "--partition=ci").Run()
		await("the end of the jobs", func() bool { return s.Jobs() == 0 })
	})
	return s
}

// Command prepares one of Slurm's programs for this cluster.
func (s *Slurm) Command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), s.Env)
	return cmd
}

// Jobs counts the jobs that are queued, running or ending. It is -1 if that cannot be told.
func (s *Slurm) Jobs() int {
	ids, err := s.Command("squeue", "-h", "-o", "%i").Output()
	if err != nil {
		return -1
	}
	return len(strings.Fields(string(ids)))
}

func freePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
