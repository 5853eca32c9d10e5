package worker

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/odu-ci/odu/odu/internal/worker/process"
)

// A scheduler or a shutdown ends a lane by signalling its processes one by one. A recipe that
// dies of that has not failed, but it may die a moment before the worker's own signal comes.

var errEnding = errors.New("the worker was told to end")

const (
	// signalLag is how much later than a recipe's the worker's signal may come.
	signalLag = 200 * time.Millisecond
	// warningLasts is how long after a scheduler's warning a failure is in doubt.
	warningLasts = 5 * time.Second
)

// watchForScheduler notes SIGCONT, which Slurm sends to a whole job just before SIGTERM.
func (s *server) watchForScheduler() {
	warnings := make(chan os.Signal, 1)
	signal.Notify(warnings, syscall.SIGCONT)
	go func() {
		for range warnings {
			s.warned.Store(time.Now().UnixMilli())
		}
	}()
}

// endedWithLane reports whether a recipe's end is to be put down to the lane's.
// It waits for the worker's own signal only where something points to one.
func (s *server) endedWithLane(exit process.Result) bool {
	sig := syscall.Signal(exit.Code - 128)
	signalled := sig == syscall.SIGTERM || sig == syscall.SIGKILL || sig == syscall.SIGHUP
	// A test runner may turn the signal into any exit.
	warned := exit.Code != 0 && time.Since(time.UnixMilli(s.warned.Load())) < warningLasts
	if (signalled || warned) && !exit.Stopped && !exit.TimedOut {
		select {
		case <-s.ctx.Done():
		case <-time.After(signalLag):
		}
	}
	return s.ctx.Err() != nil
}
