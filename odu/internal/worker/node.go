package worker

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
	"github.com/odu-ci/odu/odu/internal/worker/mask"
	"github.com/odu-ci/odu/odu/internal/worker/process"
)

// runNode runs a job to its end, and writes its masked output. An error is the machinery's.
// Whatever is set in the result reaches the journal.
func (s *server) runNode(job Job, output io.Writer, send func(filePiece) error) (run.Finished, error) {
	l := s.lane.Load()
	if l == nil {
		return run.Finished{}, errNotSetUp
	}
	if s.isStopped(job) {
		return run.Finished{Status: api.Cancelled}, nil
	}
	defer s.useLocks(job.Task.Locks)()
	log := &nodeLog{output: output, secrets: l.secretsNow()}
	command, err := l.command(job)
	if err != nil {
		return run.Finished{}, err
	}
	result, err := s.reuseOrExecute(l, job, command, log)
	if err != nil {
		return run.Finished{}, err
	}
	return result, cmp.Or(log.err, sendGrounds(send, log.grounds))
}

// command is the call of just for a job.
func (l *lane) command(job Job) (process.Command, error) {
	argv, vars, err := l.runner.Command(job.Task)
	return process.Command{
		Path:    l.program,
		Args:    argv,
		Dir:     l.just.Dir,
		Env:     l.just.Env.With(append(vars, l.nodeVariables(job)...)...),
		Timeout: job.Task.Timeout(),
	}, err
}

// execute runs a job's command, and returns when the log has all of its output.
func (s *server) execute(l *lane, job Job, command process.Command, log *nodeLog) (run.Finished, error) {
	started := time.Now()
	secrets := log.secrets
	filtered := l.runner.Filter(job.Task, log)
	masked := l.newMaskedOutput(filtered, secrets)
	command.Output = masked
	command.Late = func() io.WriteCloser { return l.newMaskedOutput(writerFunc(l.writeLate), secrets) }
	p, err := s.procs.Start(command)
	if err != nil {
		return run.Finished{}, fmt.Errorf("start just: %w", err)
	}
	s.track(job, p)
	exit, err := p.Wait()
	if err == nil {
		err = cmp.Or(masked.Close(), filtered.Close())
		log.secrets = masked.secrets
	}
	if s.endedWithLane(exit) {
		err = errEnding
	}
	if err != nil {
		return run.Finished{}, err
	}
	result := resultOf(exit)
	if exit.TimedOut {
		log.remark("%s", describeHang(job.Task.Timeout(), exit.Running, log.mask))
	}
	if exit.Leftovers {
		log.remark("a background process is still running; its further output goes to the lane's log")
	}
	if result.Status == api.Failed && len(job.Task.Reports) > 0 {
		result.Diagnosis, err = diagnose.Reports(l.top, l.justDir, job.Task.Reports, started, log.mask)
		if err != nil {
			log.remark("odu:report: %v", err)
		}
	}
	return result, nil
}

// nodeVariables tell a recipe which node it is.
func (l *lane) nodeVariables(job Job) []string {
	vars := []string{"ODU_NODE=" + job.Node, "ODU_ATTEMPT=" + strconv.Itoa(job.Attempt)}
	if job.ShardTotal > 0 {
		vars = append(vars, "ODU_SHARD_INDEX="+strconv.Itoa(job.ShardIndex))
		vars = append(vars, "ODU_SHARD_TOTAL="+strconv.Itoa(job.ShardTotal))
	}
	if len(job.Task.Locks) > 0 {
		vars = append(vars, l.heldLocks(job.Task.Locks))
	}
	return vars
}

func resultOf(exit process.Result) run.Finished {
	switch {
	case exit.Stopped:
		return run.Finished{Status: api.Cancelled}
	case exit.TimedOut:
		return run.Finished{Status: api.Failed, TimedOut: true}
	case exit.Code == 0:
		return run.Finished{Status: api.OK, ExitCode: &exit.Code}
	default:
		return run.Finished{Status: api.Failed, ExitCode: &exit.Code, Signal: exit.Signal}
	}
}

// nodeLog takes a node's masked output, and Odu's own remarks on lines of their own.
type nodeLog struct {
	output  io.Writer
	secrets []string
	midLine bool
	grounds []byte // for the file beside it that `odu why` reads
	err     error  // the first failure to write a remark
}

func (l *nodeLog) Write(p []byte) (int, error) {
	if len(p) > 0 {
		l.midLine = p[len(p)-1] != '\n'
	}
	return l.output.Write(p)
}

func (l *nodeLog) mask(text string) string { return mask.String(text, l.secrets) }

func (l *nodeLog) remark(format string, args ...any) {
	line := l.mask("odu: " + fmt.Sprintf(format, args...) + "\n")
	if l.midLine {
		line = "\n" + line
	}
	_, err := io.WriteString(l, line)
	l.err = cmp.Or(l.err, err)
}
