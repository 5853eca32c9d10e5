package coordinator

import "github.com/odu-ci/odu/odu/api"

// Copies leaves a run's logs and result in its checkout, for other programs to read.
// They are no part of the verdict. Any number of goroutines may use it.
type Copies interface {
	// Log copies a node's sealed log.
	Log(node, path string)
	// Result copies the result of the run, which has settled. nodes has each node's latest result across retries.
	Result(row api.Row, nodes []api.Node, debt []api.Debt)
	Close()
}
