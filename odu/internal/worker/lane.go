package worker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// Lane is a workspace that is ready to run jobs. It lasts as long as its Link,
// and is safe for concurrent use.
type Lane struct {
	Graph *pipeline.Graph
	// Workspace is the top of the tree on the lane's machine, and JustDir the
	// justfile's folder from there.
	Workspace, JustDir string
	CPUs               int
	// Resumed says that the workspace is one of Spec.Resume, as it was left.
	Resumed bool

	link *Link
}

// Open sets up the link's one lane, and narrates that until it returns. A
// fault of the justfile is an *api.Refusal. After an error, Close the link.
func (l *Link) Open(ctx context.Context, spec Spec, narrate io.Writer) (*Lane, error) {
	if l.remote() {
		if spec.InPlace {
			return nil, errors.New("a run in the checkout itself cannot use another machine")
		}
		go l.serveContent(spec, narrate)
	}
	// The subscription outlives ctx, to carry the lane log.
	following, cancel := context.WithCancel(l.ctx)
	defer context.AfterFunc(ctx, cancel)()
	opened := make(chan *Lane)
	ended := make(chan error, 1)
	l.writers.RLock()
	go func() {
		defer l.writers.RUnlock()
		defer cancel()
		ended <- l.follow(following, spec, narrate, opened)
	}()
	select {
	case lane := <-opened:
		return lane, context.Cause(ctx)
	case err := <-ended:
		return nil, cmp.Or(context.Cause(ctx), l.explain(err))
	}
}

// follow reads the lane's events until it ends, and returns why it did.
func (l *Link) follow(ctx context.Context, spec Spec, narrate io.Writer, opened chan<- *Lane) error {
	laneLog := logfile.Create(spec.LaneLog)
	defer laneLog.Seal() //nolint:errcheck // no verdict rests on the lane log
	if l.remote() {
		spec = spec.forHost()
	}
	for event, err := range openLane.Watch(ctx, l.client, spec) {
		switch r := event.Ready; {
		case err != nil:
			return err
		case r != nil:
			opened <- &Lane{
				Graph: r.Graph, Workspace: r.Workspace, JustDir: r.JustDir, CPUs: r.CPUs, Resumed: r.Resumed, link: l,
			}
		case event.Say != "":
			fmt.Fprintln(narrate, event.Say)
		case spec.LaneLog != "":
			_, _ = laneLog.Write(event.Late)
		}
	}
	return errors.New("the worker ended the lane")
}

// forHost leaves out what must not reach another machine, or means nothing there.
func (s Spec) forHost() Spec {
	machine, _ := os.Hostname() // it only tells apart the checkouts that share a host
	s.Checkout = machine + ":" + s.Checkout
	s.Env = s.Env.Filter(func(name string) bool { return slices.Contains(s.PassEnv, name) })
	s.Store, s.LocksDir, s.RecordsDir = workspace.Store{}, "", ""
	return s
}

// Run runs a job, and returns with its masked log sealed at job.LogPath. If ctx
// ends, the job is stopped as by Stop, and is then cancelled. An error means
// that the machinery failed, and the result then only has the log's size.
func (l *Lane) Run(ctx context.Context, job Job) (run.Finished, error) {
	if ctx.Err() != nil {
		return run.Finished{Status: api.Cancelled, LogComplete: true}, nil
	}
	stop := func() { _ = l.Stop(l.link.ctx, job.Node, job.Attempt) } // the job's own end reports it
	defer context.AfterFunc(ctx, stop)()

	log := logfile.Create(job.LogPath)
	result, err := l.receiveJob(job, log)
	sealed, sealErr := log.Seal()
	err = cmp.Or(err, sealErr)
	if err != nil {
		if !errors.Is(err, ErrLost) {
			stop() // it may be running still, with nobody to take its output
		}
		return run.Finished{LogBytes: sizeOf(job.LogPath)}, err
	}
	if l.link.remote() {
		result.LogBytes, result.LogComplete = sealed.Bytes, sealed.Complete
	}
	return result, nil
}

// receiveJob starts a job, and takes in the files that it sends.
func (l *Lane) receiveJob(job Job, log io.Writer) (run.Finished, error) {
	job.Task.Needs, job.Task.Why = nil, "" // they may be long, and the worker does not read them
	logPath := job.LogPath
	if l.link.remote() {
		job.LogPath = ""
	}
	var reportText bytes.Buffer
	pieces := runJob.Scan(context.Background(), l.link.client, job)
	err := receiveFiles(pieces, func(name string) (io.WriteCloser, error) {
		switch name {
		case logFile:
			return nopCloser{log}, nil
		case api.WhyFile:
			return createGrounds(logPath)
		case reportFile:
			return nopCloser{&reportText}, nil
		default:
			return nil, fmt.Errorf("the worker sent a file that was not asked for: %.80q", name)
		}
	})
	if err != nil {
		return run.Finished{}, l.link.explain(err)
	}
	var report jobReport
	switch err := json.Unmarshal(reportText.Bytes(), &report); {
	case err != nil:
		return run.Finished{}, fmt.Errorf("the worker did not say how the recipe ended: %w", err)
	case report.Ending:
		return run.Finished{}, fmt.Errorf("%w: %s", ErrLost, report.Fault)
	case report.Fault != "":
		return run.Finished{}, errors.New(report.Fault)
	}
	return report.Result, nil
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0 // an empty log has no file
	}
	return info.Size()
}

// Stop ends a node's attempts up to and including this one, with TERM and then
// KILL, and returns once their processes are gone. It reaches an attempt that
// is running, what a finished one left in the background, and one whose Run it
// overtakes. Run then reports it as cancelled.
func (l *Lane) Stop(ctx context.Context, node string, attempt int) error {
	l.link.wake()
	_, err := stopNode.Call(ctx, l.link.client, attempts{node, attempt})
	return l.link.explain(err)
}
