package slots

import (
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/fleet/jobs"
	"github.com/odu-ci/odu/odu/internal/fleet/watchlock"
	"github.com/odu-ci/odu/odu/internal/worker"
)

// A Slot is room for one lane on a host, with a worker running there. Its owner must Release it.
type Slot struct {
	Host hosts.Host
	Link *worker.Link

	permit    *watchlock.Lock // nil when nested or borrowed
	abort     func(error)     // ends a remote link at once
	loan      *Loan           // set when the slot is a hold's
	budgetDir string          // of the job budget that the lane shares, or ""
}

// JobLimits says how many recipes the lane may run. asked is the run's own number of jobs,
// or 0, and cpus is the host's. A "jobs" in the hosts file caps what is asked. Where
// there is none, to ask for more than this machine's budget raises that too.
func (s *Slot) JobLimits(asked, cpus int) jobs.Limits {
	limit := s.Host.LaneJobs(asked, cpus)
	return jobs.Limits{Lane: limit, BudgetDir: s.budgetDir, Budget: max(s.Host.Budget(), limit)}
}

// EndWorker closes the link and waits for the recipes to die. It may be called again.
func (s *Slot) EndWorker() {
	if s.Link == nil {
		return
	}
	if lost := s.Link.Err(); lost != nil && s.abort != nil {
		s.abort(lost) // no worker will answer, and its lease outlasts its recipes anyway
	}
	_ = s.Link.Close() // the lane has learnt of any loss from its own calls
}

// Release ends the worker, and then frees the slot. It may be called again.
func (s *Slot) Release() {
	s.EndWorker()
	s.permit.Release()
	if s.loan != nil {
		s.loan.GiveBack()
	}
}
