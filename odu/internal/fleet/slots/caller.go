package slots

import (
	"slices"

	"github.com/odu-ci/odu/odu/internal/sys/traits"
)

// asCaller makes an exec host's command inherit from the run's caller, and not from whoever started
// the service. A scheduler such as Slurm passes the umask and the limits on to its job.
func (b *Broker) asCaller(command []string) []string {
	if command == nil {
		return nil
	}
	b.adopting.Do(func() { b.limits, _ = traits.Adopt(b.Env) }) // the host has the last word on them anyway
	return slices.Concat(b.limits, command)
}
