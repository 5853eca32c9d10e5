package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
)

// Lane is a workspace that is ready to run jobs. It lasts as long as its Link,
// and is safe for concurrent use.
type Lane struct {
	Graph *pipeline.Graph
	// Workspace is the top of the tree on the lane's machine, and JustDir the
	// justfile's folder from there.
	Workspace, JustDir string
	CPUs               int

	link *Link
}

// Open sets up the link's one lane, and narrates that until it returns. A
// fault of the justfile is an *api.Refusal. After an error, Close the link.
func (l *Link) Open(ctx context.Context, spec Spec, narrate io.Writer) (*Lane, error) {
	sent := spec
	if l.remote {
		if spec.InPlace {
			return nil, errors.New("a run in the checkout itself cannot use another machine")
		}
		machine, _ := os.Hostname() // it only tells apart the checkouts that share a host
		sent.Env = spec.Env.Filter(func(name string) bool { return slices.Contains(spec.PassEnv, name) })
		sent.Store, sent.LocksDir, sent.Checkout = workspace.Store{}, "", machine+":"+spec.Checkout
	}
	// The subscription outlives ctx, to carry the lane log.
	following, cancel := context.WithCancel(l.ctx)
	defer context.AfterFunc(ctx, cancel)()
	var lane *Lane
	opened := make(chan error, 2)
	l.writers.RLock()
	go func() {
		defer l.writers.RUnlock()
		defer cancel()
		late := logfile.Create(spec.LaneLog)
		defer late.Seal() //nolint:errcheck // no verdict rests on the lane log
		var err error
		for event, failure := range openLane.Watch(following, l.client, sent) {
			switch err = failure; {
			case err != nil:
			case event.Ready != nil:
				lane = &Lane{event.Ready.Graph, event.Ready.Workspace, event.Ready.JustDir, event.Ready.CPUs, l}
				opened <- nil
			case event.Lacks != nil:
				err = l.ship(following, spec, *event.Lacks, narrate)
			case event.Say != "":
				fmt.Fprintln(narrate, event.Say)
			case spec.LaneLog != "":
				_, _ = late.Write(event.Late)
			}
			if err != nil {
				break
			}
		}
		opened <- cmp.Or(err, errors.New("the worker ended the lane"))
	}()
	if err := <-opened; ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, l.explain(err)
	}
	return lane, nil
}

// Run runs a job, and returns with its masked log sealed at job.LogPath. If
// ctx ends, the job is stopped as by Stop. An error means that the machinery
// failed; Exit.Log then still says what was kept.
func (l *Lane) Run(ctx context.Context, job Job) (Exit, error) {
	if ctx.Err() != nil {
		return Exit{Stopped: true, Log: logfile.Sealed{Complete: true}}, nil
	}
	defer context.AfterFunc(ctx, func() {
		_ = l.Stop(l.link.ctx, job.Node, job.Attempt) // the job's own end reports it
	})()
	job.Task.Needs, job.Task.Why = nil, ""
	run := l.runHere
	if l.link.remote {
		run = l.runThere
	}
	result, err := run(job)
	if err == nil && result.Ending {
		err = fmt.Errorf("%w: %s", ErrLost, result.Fault)
	} else if err == nil && result.Fault != "" {
		err = errors.New(result.Fault)
	}
	if err != nil {
		result.Exit.Log.Complete = false
	}
	return result.Exit, err
}

func (l *Lane) runHere(job Job) (ended, error) {
	result, err := runNode.Call(context.Background(), l.link.client, job)
	if err != nil {
		err = l.link.explain(err)
		if info, statErr := os.Stat(job.LogPath); statErr == nil {
			result.Exit.Log.Bytes = info.Size()
		}
	}
	return result, err
}

func (l *Lane) runThere(job Job) (result ended, err error) {
	log := logfile.Create(job.LogPath)
	job.LogPath = ""
	err = errors.New("the worker did not say how the recipe ended")
	for item, failure := range streamNode.Scan(context.Background(), l.link.client, job) {
		if failure != nil {
			err = l.link.explain(failure)
		} else if item[0] == endedItem {
			err = json.Unmarshal(item[1:], &result)
			break
		} else if _, failure := log.Write(item[1:]); failure != nil {
			err = failure
			go l.Stop(l.link.ctx, job.Node, job.Attempt) //nolint:errcheck // the log's failure says more
			break
		}
	}
	sealed, sealErr := log.Seal()
	if result.Exit.Log = sealed; err == nil {
		err = sealErr
	}
	return result, err
}

// Stop ends a node's attempts up to and including this one, with TERM and then
// KILL, and returns once their processes are gone. It reaches an attempt that
// is running, what a finished one left in the background, and one whose Run it
// overtakes. Run then reports Stopped.
func (l *Lane) Stop(ctx context.Context, node string, attempt int) error {
	l.link.wake()
	_, err := stopNode.Call(ctx, l.link.client, attempts{node, attempt})
	return l.link.explain(err)
}
