package github

import (
	"cmp"
	"container/list"
	"slices"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/api"
)

// urgency is the order in which statuses go out.
type urgency int

const (
	urgencyFailure urgency = iota
	urgencySuccess
	urgencyPending
	urgencies
)

// check is one context on GitHub, which ignores case: nodes that differ only so share it.
type check struct {
	wanted  []Status
	version int       // counts the changes of wanted
	since   time.Time // of the latest change

	place   *list.Element // nil unless it waits to be posted
	urgency urgency       // says which list place is in

	attempts  int
	rejection string // why GitHub will never take what is wanted
}

// worst is the status to post, so that one node's success cannot hide its twin's failure.
func (c *check) worst() Status {
	order := []string{stateSuccess, statePending, stateError, stateFailure}
	return slices.MaxFunc(c.wanted, func(a, b Status) int {
		return slices.Index(order, a.state()) - slices.Index(order, b.state())
	})
}

// queue holds what a commit should show, and which of that GitHub has yet to hear.
type queue struct {
	checks  map[string]*check // by lower-case context
	waiting [urgencies]list.List
}

// want replaces whatever was wanted for the node.
func (q *queue) want(s Status, now time.Time) {
	key := strings.ToLower(s.Context)
	c := q.checks[key]
	if c == nil {
		c = &check{}
		q.checks[key] = c
	}
	if slices.Contains(c.wanted, s) {
		return
	}
	c.wanted = slices.DeleteFunc(c.wanted, func(old Status) bool { return old.Context == s.Context })
	c.wanted = append(c.wanted, s)
	c.version++
	c.since = now
	c.rejection = ""
	q.putLast(c)
}

func (q *queue) putLast(c *check) {
	q.remove(c)
	switch c.worst().state() {
	case statePending:
		c.urgency = urgencyPending
	case stateSuccess:
		c.urgency = urgencySuccess
	default:
		c.urgency = urgencyFailure
	}
	c.place = q.waiting[c.urgency].PushBack(c)
}

func (q *queue) remove(c *check) {
	if c.place != nil {
		q.waiting[c.urgency].Remove(c.place)
		c.place = nil
	}
}

// first is the next check to post, or nil.
func (q *queue) first() *check {
	for i := range q.waiting {
		if front := q.waiting[i].Front(); front != nil {
			return front.Value.(*check)
		}
	}
	return nil
}

// hasResults reports whether anything but pendings waits.
func (q *queue) hasResults() bool {
	c := q.first()
	return c != nil && c.urgency != urgencyPending
}

// record notes what came of posting a version of c.
func (q *queue) record(c *check, version int, result outcome) {
	c.attempts++
	if result.problem == "" {
		c.attempts = 0
	}
	switch {
	case c.version != version: // want has queued the newer one
	case result.problem == "":
		q.remove(c)
	case result.rejected:
		c.rejection = result.problem
		q.remove(c)
	default:
		q.putLast(c)
	}
}

// debt lists what GitHub does not show yet, and why. A pending that was held back on purpose is not owed.
func (q *queue) debt(why string) []api.Debt {
	var debt []api.Debt
	for _, c := range q.checks {
		heldBack := c.urgency == urgencyPending && c.attempts == 0
		if c.rejection == "" && (c.place == nil || heldBack) {
			continue
		}
		for _, s := range c.wanted {
			debt = append(debt, api.Debt{Context: s.Context, LastError: cmp.Or(c.rejection, why), Attempts: c.attempts})
		}
	}
	slices.SortFunc(debt, func(a, b api.Debt) int { return strings.Compare(a.Context, b.Context) })
	return debt
}
