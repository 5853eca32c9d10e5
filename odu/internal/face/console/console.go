// Package console serves the script verbs: it journals each script as requested
// and then settled, and has package script run it against a surface. No
// interpreter lives between scripts. They share only their stored results.
package console

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/console/script"
	"github.com/odu-ci/odu/odu/internal/service/receipts"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/surface"
)

const (
	// maxRunning bounds the processes, and so the memory, of all scripts together.
	maxRunning = 8
	// retainedResults is how many earlier results a script sees.
	retainedResults = 20
	// maxInline is the size of the largest result that an entry carries.
	maxInline = 16 << 10
)

// Config is what a Console is made from.
type Config struct {
	script.Config
	// Dir holds the history. It is made by the first script.
	Dir      string
	Receipts *receipts.Store
	// Headers of a script_run request are sent with each call of its script.
	Headers []string
}

// Console holds the handlers. Other processes may use the same folder at once,
// but each tells its watchers only of its own scripts.
type Console struct {
	cfg      Config
	server   *surface.Server
	engine   *script.Engine
	journal  *journal
	watchers watchers

	// alive ends when the console closes, which cuts off its scripts.
	alive   context.Context
	cutOff  context.CancelFunc
	mu      sync.Mutex
	running map[place]*execution
	scripts sync.WaitGroup
}

// execution is a script that this process has journalled and not yet settled.
type execution struct {
	record
	lock    *filelock.Lock
	ctx     context.Context
	cancel  context.CancelCauseFunc
	settled chan struct{}
}

var errCancelled = errors.New("the script was cancelled")

// Serve binds the script verbs to srv, whose other members the scripts call. The caller must close the result.
func Serve(srv *surface.Server, cfg Config) *Console {
	c := &Console{
		cfg: cfg, server: srv, engine: script.New(cfg.Config), journal: &journal{dir: cfg.Dir},
		running: map[place]*execution{},
	}
	c.alive, c.cutOff = context.WithCancel(context.Background())
	api.ScriptRun.Serve(srv, c.run)
	api.ScriptRead.Serve(srv, c.read)
	api.ScriptList.Serve(srv, c.list)
	api.ScriptCancel.Serve(srv, c.cancel)
	api.ScriptHelp.Serve(srv, c.guide)
	api.Scripts.Serve(srv, c.follow)
	return c
}

// Close settles the running scripts as lost, and ends every process of the console.
func (c *Console) Close() {
	c.mu.Lock()
	c.cutOff()
	c.mu.Unlock()
	c.scripts.Wait()
	c.engine.Close()
}

// Prune removes the entries that ended before a time.
func (c *Console) Prune(before time.Time) error {
	sessions, err := c.journal.prune(before)
	for _, session := range sessions {
		c.watchers.tell(place{Session: session})
	}
	return err
}

// request journals a script as requested. The caller must execute it.
func (c *Console) request(in api.ScriptInput, receipt *receipts.Receipt) (*execution, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.alive.Err() != nil {
		return nil, api.Refuse(api.LaunchFailed, "the service is stopping; repeat the request")
	}
	if len(c.running) >= maxRunning {
		return nil, surface.Refuse(surface.CodeLimit,
			"%d scripts are running, which is the most; wait for one, or stop it with script_cancel", maxRunning)
	}
	at, lock, err := c.journal.claim(in.Session)
	if err != nil {
		return nil, cannotStore(err)
	}
	e := &execution{lock: lock, settled: make(chan struct{})}
	e.Entry = api.ScriptEntry{
		Session: at.Session, Offset: at.Offset, RequestID: in.RequestID, Code: in.Code,
		Status: api.ScriptRunning, RequestedAt: time.Now().UnixMilli(),
	}
	err = receipt.Begin(receipts.Plan{Target: at.String()})
	if err == nil {
		err = c.journal.write(e.record)
	}
	if err != nil {
		lock.Release()
		return nil, cannotStore(err)
	}
	e.ctx, e.cancel = context.WithCancelCause(c.alive)
	c.running[at] = e
	c.scripts.Add(1)
	c.watchers.tell(at)
	return e, nil
}

func cannotStore(err error) error {
	return api.Refuse(api.LaunchFailed, "the script cannot be stored, so it did not run: %v; "+
		"make room or fix the permissions, then repeat the request", err)
}

// execute runs a requested script with its caller's rights, and settles it.
func (c *Console) execute(e *execution, client *surface.Client) {
	defer c.scripts.Done()
	defer client.Close()
	defer e.cancel(nil)
	at := e.place()

	output := &liveOutput{console: c, record: e.record}
	s := script.Script{Code: e.Entry.Code, Limits: script.DefaultLimits, Client: client, Print: output.print}
	s.Load = func(offset int) ([]byte, error) { return c.journal.large(place{at.Session, offset}) }
	var out script.Outcome
	var err error
	// Declaring the earlier results takes as long as checking a short script, so only one that names them pays.
	if strings.Contains(s.Code, "results") {
		s.Results, err = c.results(at, output.print)
	}
	if err == nil {
		out, err = c.engine.Run(e.ctx, s)
	}
	if err := c.settle(output.stop(), out, err); err != nil {
		slog.Error("cannot store how a script ended, so it will read as lost", "script", at, "error", err)
	}
	c.journal.release(at, e.lock)

	c.mu.Lock()
	delete(c.running, at)
	c.mu.Unlock()
	close(e.settled)
	c.watchers.tell(at)
}

// results gives those of the scripts before one, and notes each that is missing because it has not ended.
func (c *Console) results(before place, note func(string)) (results []script.Result, _ error) {
	offsets, err := c.journal.offsets(before.Session)
	if err != nil {
		return nil, err
	}
	for r, err := range c.journal.records(before.Session, offsets) {
		if err != nil {
			return nil, err
		}
		switch e := r.Entry; {
		case e.Offset >= before.Offset:
		case e.Status == api.ScriptSucceeded:
			result := script.Result{Offset: e.Offset, JSON: string(e.Data), Large: e.Large, Type: r.Type}
			results = append(results, result)
		case e.Status == api.ScriptRunning:
			note(fmt.Sprintf("#%d is still running, so it is not among the results.", e.Offset))
		}
		if len(results) == retainedResults {
			break
		}
	}
	return results, nil
}

// settle stores how a script ended.
func (c *Console) settle(r record, out script.Outcome, err error) error {
	e := &r.Entry
	e.ConsoleCut = out.ConsoleCut
	e.SettledAt = time.Now().UnixMilli()
	failure, isScriptsFault := errors.AsType[*script.Failure](err)
	switch {
	case err == nil:
		e.Status = api.ScriptSucceeded
		e.DataBytes = len(out.JSON)
		e.Large = len(out.JSON) > maxInline
		r.Type = out.Type
		if !e.Large {
			e.Data = out.JSON
		} else if err := c.journal.writeLarge(r.place(), out.JSON); err != nil {
			return err
		}
	case isScriptsFault:
		e.Status = api.ScriptFailed
		e.Error = scriptError(failure)
	case errors.Is(err, errCancelled):
		e.Status = api.ScriptCancelled
	case c.alive.Err() != nil, surface.IsTransport(err):
		e.Status = api.ScriptLost
	default:
		e.Status = api.ScriptFailed
		e.Error = &api.ScriptError{Kind: api.ScriptFault, Message: err.Error()}
	}
	return c.journal.write(r)
}

func scriptError(failure *script.Failure) *api.ScriptError {
	out := &api.ScriptError{
		Kind: api.ScriptErrorKind(failure.Kind), Message: failure.Message, Code: failure.Code, Line: failure.Line,
	}
	for _, d := range failure.Diagnostics {
		out.Diagnostics = append(out.Diagnostics, api.ScriptDiagnostic(d))
	}
	return out
}
