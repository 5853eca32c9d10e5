package slots

import (
	"context"
	"errors"
)

// A Lender keeps slots for a checkout between its runs, and lends each to one lane at a time.
type Lender interface {
	// Holds reports whether it has a slot for the platform, or is waiting for one.
	Holds(platform string) bool
	// Borrow waits for that slot, which must be on one of the named hosts. It calls busy if it has to wait.
	Borrow(ctx context.Context, platform string, hostNames []string, busy func()) (*Loan, error)
}

// A Loan is a lane's use of a lender's slot.
type Loan struct {
	Host string
	// Ended is closed when the slot has been given back, or the lender has lost it.
	Ended    <-chan struct{}
	GiveBack func()
}

// borrow is the try that uses the checkout's own slot.
func (s *search) borrow(ctx context.Context, busy busyFunc) (*Slot, error) {
	loan, err := s.Lender.Borrow(ctx, s.Platform, s.Pool.Names(), func() { busy(nil) })
	if err != nil {
		return nil, err
	}
	host := s.Pool[s.Pool.Index(loan.Host)]
	s.loan.Host = host // the search reads it only after this try's last outcome
	s.narrate("%s: using the slot that this checkout holds", host.Name)
	// The lender has the host's lease, except in a scheduler, where each job takes its own.
	needsLease := host.Exec != nil
	slot, err := s.occupy(ctx, &Slot{Host: host, loan: loan}, needsLease, busy)
	if err == nil && !host.Local() && !needsLease {
		go func() {
			<-loan.Ended
			slot.abort(errors.New("the hold on this slot was lost")) // another user may have the lease by now
		}()
	}
	return slot, err
}
