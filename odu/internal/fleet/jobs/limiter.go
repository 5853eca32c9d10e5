// Package jobs limits how many recipes run at once: in each lane, and in all the lanes of this machine together.
package jobs

import (
	"fmt"
	"sync"
)

// Limits are what a lane may run.
type Limits struct {
	// Lane is the most jobs of this lane.
	Lane int
	// BudgetDir is the folder of the budget that the lane shares with others, or "". Budget is its size.
	BudgetDir string
	Budget    int
}

// A Limiter hands out one lane's jobs. It is safe for concurrent use.
type Limiter struct {
	limit   int
	granted Granted
	done    chan struct{}

	mu               sync.Mutex
	budget           *budget // nil for a lane that shares nothing
	running, waiting int
	closed           bool
}

// Granted answers an Ask, in a goroutine of its own. waited says that no job was free when it was asked for.
type Granted func(waited bool, err error)

// New makes a lane's limiter, which the caller must Close.
func New(limits Limits, granted Granted) (*Limiter, error) {
	l := &Limiter{limit: limits.Lane, granted: granted, done: make(chan struct{})}
	if limits.BudgetDir == "" {
		return l, nil
	}
	var err error
	l.budget, err = joinBudget(limits.BudgetDir, limits.Budget)
	if err != nil {
		return nil, budgetFault(err)
	}
	go func() {
		for {
			select {
			case <-l.budget.watcher.Changed():
				l.change(0, 0)
			case <-l.done:
				return
			}
		}
	}()
	return l, nil
}

func budgetFault(err error) error { return fmt.Errorf("share this machine's job budget: %w", err) }

// Ask asks for one more job, and does not wait for it.
func (l *Limiter) Ask() { l.change(0, 1) }

// Return gives back a job that was granted.
func (l *Limiter) Return() { l.change(-1, 0) }

// change adds to the counts, and then grants what it can.
func (l *Limiter) change(running, waiting int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	waited := l.waiting > 0
	l.running += running
	l.waiting += waiting
	answers := min(l.waiting, l.limit-l.running)
	var err error
	if l.budget != nil {
		answers, err = l.budget.update(l.running, answers)
	}
	if err != nil {
		answers, err = l.waiting, budgetFault(err)
	} else {
		l.running += answers
	}
	l.waiting -= answers
	for range answers {
		go l.granted(waited, err)
	}
}

// Close gives back all of the lane's jobs, and answers nothing more. It may be called on nil.
func (l *Limiter) Close() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	l.closed = true
	close(l.done)
	if l.budget != nil {
		l.budget.leave()
	}
}
