package worker

import (
	"cmp"
	"context"
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/internal/store/logfile"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/worker/process"
	"github.com/odu-ci/odu/surface"
)

// runJob runs a job and sends its files, of which the report is the last.
func (s *server) runJob(_ context.Context, job Job, send func(filePiece) error) error {
	result, fault := s.runWithLog(job, send)
	report := jobReport{Result: result}
	if fault != nil {
		report.Fault, report.Ending = text(fault.Error()), errors.Is(fault, errEnding)
	}
	file := sendFile(send, reportFile)
	if err := json.MarshalWrite(file, report); err != nil {
		return plainly(err)
	}
	return file.Close()
}

func (s *server) runWithLog(job Job, send func(filePiece) error) (run.Finished, error) {
	if job.LogPath == "" {
		log := sendFile(send, logFile)
		result, err := s.runNode(job, log, send)
		return result, cmp.Or(err, log.Close())
	}
	log := logfile.Create(job.LogPath)
	s.mu.Lock()
	closing := s.closing
	s.logs[log] = true
	s.mu.Unlock()
	if closing {
		return run.Finished{}, errEnding
	}
	result, err := s.runNode(job, log, send)
	sealed, sealErr := log.Seal()
	result.LogBytes, result.LogComplete = sealed.Bytes, sealed.Complete
	s.mu.Lock()
	delete(s.logs, log)
	s.mu.Unlock()
	return result, cmp.Or(err, sealErr)
}

// node is the attempts of one node. The server's mutex guards it.
type node struct {
	stoppedUpTo int
	started     map[int]*process.Process // by attempt
}

// node finds or makes the record of a node. The caller holds s.mu.
func (s *server) node(id string) *node {
	if s.nodes[id] == nil {
		s.nodes[id] = &node{stoppedUpTo: -1, started: map[int]*process.Process{}}
	}
	return s.nodes[id]
}

func (s *server) stop(_ context.Context, in attempts) (surface.Empty, error) {
	var toStop []*process.Process
	s.mu.Lock()
	n := s.node(in.Node)
	n.stoppedUpTo = max(n.stoppedUpTo, in.UpTo)
	for attempt, p := range n.started {
		if attempt <= in.UpTo {
			toStop = append(toStop, p)
		}
	}
	s.mu.Unlock()
	var err error
	for _, p := range toStop {
		err = errors.Join(err, p.Stop())
	}
	return surface.Empty{}, plainly(err)
}

// isStopped reports whether a stop has come for the job, which may overtake the job itself.
func (s *server) isStopped(job Job) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return job.Attempt <= s.node(job.Node).stoppedUpTo
}

// track lets a stop reach a job's process, also one that came while the process was starting.
func (s *server) track(job Job, p *process.Process) {
	s.mu.Lock()
	s.node(job.Node).started[job.Attempt] = p
	s.mu.Unlock()
	if s.isStopped(job) {
		go p.Stop() //nolint:errcheck // Wait reports it
	}
}
