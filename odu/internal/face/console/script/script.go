// Package script checks and runs TypeScript against what a surface exposes. It
// knows nothing of Odu, and stores nothing.
//
// No JavaScript runs in the caller's process. One child keeps TypeScript's
// checker warm, and each script gets another, whose only way out is to ask its
// parent for a call.
package script

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"github.com/odu-ci/odu/surface"
)

// Limits bound one script.
type Limits struct {
	// Time is for the whole script, waiting included, and CPU for its computing.
	Time, CPU time.Duration
	// Memory, Result and Console are in bytes. What is printed past Console is dropped.
	Memory, Result, Console int
	Calls                   int
}

// DefaultLimits suit a console on a developer's machine.
var DefaultLimits = Limits{
	Time: 30 * time.Minute, CPU: 3 * time.Second,
	Memory: 256 << 20, Result: 4 << 20, Console: 16 << 10,
	Calls: 5000,
}

// Config is what an Engine is made from.
type Config struct {
	// Global is the name under which scripts find the members.
	Global string
	Expose *surface.Exposure
	// Checker and Runner prepare processes that call [CheckerMain] and [RunnerMain].
	Checker, Runner func() *exec.Cmd
}

// An Engine runs scripts, any number at once. It starts no process before it needs one.
type Engine struct {
	cfg     Config
	checker *checker
	members func() (*members, error)
}

// New makes an engine, which the caller must close.
func New(cfg Config) *Engine {
	return &Engine{
		cfg: cfg, checker: newChecker(cfg.Checker),
		members: sync.OnceValues(func() (*members, error) { return describe(cfg.Global, cfg.Expose) }),
	}
}

// Close ends the checker. A script ends with its own context.
func (e *Engine) Close() { e.checker.close() }

// Warm starts the checker, for a caller who expects a script soon.
func (e *Engine) Warm(ctx context.Context) {
	if m, err := e.members(); err == nil {
		_, _ = e.checker.check(ctx, e.cfg.Global, []string{m.types}) // the script will meet the same error
	}
}

// Guide lists what scripts can call, and gives the declarations that they are checked against.
func (e *Engine) Guide() (calls []Call, types string, err error) {
	m, err := e.members()
	if err != nil {
		return nil, "", err
	}
	return m.calls, m.types, nil
}

// A Script is code with all that it may reach.
type Script struct {
	Code   string
	Limits Limits
	// Client makes its calls. The server behind it enforces the exposure.
	Client *surface.Client
	// Results are the earlier ones, newest first. Load fetches one that is large.
	Results []Result
	Load    func(offset int) ([]byte, error)
	// Print gets each line that the script prints, as it comes, up to the limit.
	Print func(line string)
}

// A Result is an earlier script's.
type Result struct {
	Offset int    `json:"offset"`
	JSON   string `json:"json,omitzero"` // empty for undefined, and when it is large
	Large  bool   `json:"large"`
	Type   string `json:"-"` // as in its Outcome
}

// An Outcome is what a script gave.
type Outcome struct {
	JSON       []byte // nil for undefined
	Type       string // the TypeScript type of JSON
	ConsoleCut bool   // it printed more than the limit
}

// Kind says why a script failed.
type Kind string

// After a TypeError nothing has run.
const (
	TypeError Kind = "type"
	Threw     Kind = "thrown"
	OverLimit Kind = "limit"
)

// A Diagnostic is a complaint of the checker. Its place counts from 1.
type Diagnostic struct {
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
}

// A Failure is the script's own fault.
type Failure struct {
	Kind        Kind         `json:"kind,omitzero"`
	Message     string       `json:"message"`
	Code        string       `json:"code,omitzero"` // of a refusal that the script did not catch
	Line        int          `json:"line,omitzero"`
	Diagnostics []Diagnostic `json:"-"`
}

func (f *Failure) Error() string { return f.Message }

func overLimit(format string, args ...any) *Failure {
	return &Failure{Kind: OverLimit, Message: fmt.Sprintf(format, args...)}
}

// Run checks a script and runs it. The error is a [*Failure], the cause of
// ctx's end, the transport error of a call, or else a fault of the engine.
func (e *Engine) Run(ctx context.Context, s Script) (Outcome, error) {
	m, err := e.members()
	if err != nil {
		return Outcome{}, err
	}
	limit := s.Limits.Time
	ctx, cancel := context.WithTimeoutCause(ctx, limit, overLimit("the script took more than %v", limit))
	defer cancel()

	// The process starts up during the check, and gets the script only if that passes.
	runner, err := startChild(e.cfg.Runner())
	if err != nil {
		return Outcome{}, fmt.Errorf("starting the script's process: %w", err)
	}
	defer runner.stop()

	checked, err := e.checker.check(ctx, s.Code, append([]string{m.types}, declareResults(s.Results)...))
	if err != nil {
		return Outcome{}, err
	}
	if len(checked.Diagnostics) > 0 {
		first := checked.Diagnostics[0]
		return Outcome{}, &Failure{
			Kind: TypeError, Message: first.Message, Line: first.Line, Diagnostics: checked.Diagnostics,
		}
	}
	r := &running{Script: s, members: m, child: runner}
	err = r.serve(ctx, job{
		JS: checked.JS, CPU: int64(s.Limits.CPU), Memory: s.Limits.Memory,
		Scope: scope{Global: e.cfg.Global, MaxCalls: s.Limits.Calls, Calls: m.calls, Results: s.Results},
	})
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure.Line = checked.scriptLine(failure.Line)
	}
	return r.outcome, err
}
