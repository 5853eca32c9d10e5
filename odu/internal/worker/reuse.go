package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/traits"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
	"github.com/odu-ci/odu/odu/internal/worker/justfile"
	"github.com/odu-ci/odu/odu/internal/worker/process"
	"github.com/odu-ci/odu/odu/internal/worker/reuse"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/outputs"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/records"
)

// setOutputsAside saves what the workspace's last lane made from the sweep, if any of it may be reused.
func (s *server) setOutputsAside() (err error) {
	if !s.resumed() && outputs.Exists(s.place.Home()) {
		s.shelf, err = outputs.Open(s.place.Home(), s.place.Dir)
	}
	return err
}

// openReuse readies a lane for its recipes with odu:cache, if it has any.
func (s *server) openReuse(l *lane, loaded *justfile.Loaded) (err error) {
	spec := l.spec
	if spec.InPlace || spec.forShell() || !loaded.Graph.Reuses() {
		return nil
	}
	for _, task := range loaded.Graph.Tasks {
		if _, err := workspace.Globs(l.justDir, task.Inputs); err != nil {
			return api.Refuse(api.PipelineRefused, "odu:inputs of %s: %v", task.ID, err)
		}
	}
	if s.shelf == nil {
		s.shelf, err = outputs.Open(s.place.Home(), s.place.Dir)
		if err != nil {
			return err
		}
	}
	var justfiles []string
	for _, path := range loaded.Files() {
		justfiles = append(justfiles, strings.TrimPrefix(filepath.Clean(path), l.top+"/"))
	}
	config := reuse.Config{
		Records: filepath.Join(spec.RecordsDir, spec.Content.Mirror),
		Home:    s.place.Home(), Top: l.top, Scratch: s.place.Scratch,
		Justfile: spec.Justfile, Justfiles: justfiles, Tracked: s.place.Tracked, TrackedPaths: s.place.TrackedPaths(),
		Keep: l.keep, Copied: l.copied, Strict: !spec.NoStrict,
		IgnoresAll: func(names []string) bool { return s.place.IgnoresAll(context.Background(), names) },
		Values: map[string]string{
			"the umask":                    traits.OwnUmask(),
			"the command that starts just": fmt.Sprintf("%q %q", l.program, spec.Wrap),
		},
		RunID: spec.RunID, RunName: spec.RunName, Platform: spec.Platform,
		Graph: loaded.Graph, Env: l.just.Env, Shelf: s.shelf, Self: s.self,
	}
	if !s.remote {
		config.Checkout = spec.Checkout
	}
	if spec.Retry {
		config.NoReuse = reuse.RetryReason
	} else if spec.NoCache {
		config.NoReuse = reuse.NoCacheReason
	}
	l.reuse = reuse.Open(config)
	return nil
}

// reuseOrExecute gives a job the result of a recorded pass that still holds, and otherwise runs it under watch.
func (s *server) reuseOrExecute(l *lane, job Job, command process.Command, log *nodeLog) (run.Finished, error) {
	if l.reuse == nil {
		return s.execute(l, job, command, log)
	}
	if job.Task.Cache == "" {
		defer l.reuse.RanUnwatched(job.Task)
		return s.execute(l, job, command, log)
	}
	attempt, err := l.decide(job, command, log.secrets)
	if err != nil {
		return run.Finished{}, err
	}
	if attempt.Reused() {
		outcome, err := attempt.Replay(log)
		return withReuse(run.Finished{Status: api.OK, ExitCode: new(0)}, outcome, log), err
	}
	if err := attempt.Watch(&command); err != nil {
		return run.Finished{}, err
	}
	knownSecrets := len(log.secrets)
	log.output = io.MultiWriter(log.output, attempt.Log())
	result, err := s.execute(l, job, command, log)
	attempt.SetSecrets(log.secrets) // by now they include what any node has reported
	if len(log.secrets) > knownSecrets && l.runner.MayReport(job.Task) {
		attempt.FetchedSecrets()
	}
	if err != nil {
		attempt.Finish(api.Errored)
		return result, err
	}
	return withReuse(result, attempt.Finish(result.Status), log), nil
}

func (l *lane) decide(job Job, command process.Command, secrets []string) (*reuse.Attempt, error) {
	globs, err := workspace.Globs(l.justDir, job.Task.Inputs)
	if err != nil {
		return nil, err
	}
	values, text := l.runner.Inputs(job.Task)
	env := command.Env
	if !l.runner.SeesStartFolder(job.Task) {
		env = env.Without("PWD")
	}
	node := reuse.Node{
		Task: job.Task, Attempt: job.Attempt, ShardIndex: job.ShardIndex, ShardTotal: job.ShardTotal,
		Globs: globs, Env: env, Values: values, Text: text, Secrets: secrets,
	}
	return l.reuse.Decide(node), nil
}

// withReuse adds to a recipe's own result what watching or reusing it has shown.
func withReuse(result run.Finished, outcome reuse.Result, log *nodeLog) run.Finished {
	log.grounds = outcome.Grounds
	result.ReusedFrom, result.RanBecause = outcome.ReusedFrom, text(log.mask(outcome.RanBecause))
	if outcome.Warning != "" {
		log.remark("%s", outcome.Warning)
	}
	if outcome.Fault != "" {
		log.remark("%s", outcome.Fault)
		result.Status, result.Diagnosis = api.Errored, diagnose.Message(text(log.mask(outcome.Fault)))
	}
	return result
}

// sendGrounds sends what `odu why` shows of a job, if it took part in reuse.
func sendGrounds(send func(filePiece) error, grounds []byte) error {
	if len(grounds) == 0 {
		return nil
	}
	file := sendFile(send, api.WhyFile)
	_, err := file.Write(grounds)
	return errors.Join(err, file.Close())
}

// createGrounds makes the file for them beside a job's log.
func createGrounds(logPath string) (io.WriteCloser, error) {
	dir := filepath.Dir(logPath)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, api.WhyFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

// pruneRecords frees a host's passes that have not been used lately. It cannot tell which runs are retained,
// so it also frees those that are as old as a run gets.
func (s *server) pruneRecords() error {
	l := s.lane.Load()
	if l == nil {
		return nil
	}
	return records.Prune(l.spec.RecordsDir, func(runID string, used time.Time) bool {
		return time.Since(used) < hostIdle && time.Since(time.UnixMilli(run.CreatedAt(runID))) < hostRecordAge
	})
}

const hostRecordAge = 30 * 24 * time.Hour
