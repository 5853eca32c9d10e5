// Package monitor is the surface of one machine's load and processes.
package monitor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/odu-ci/odu/surface"
)

// The surface, its members, and what every face may reach.
var (
	Top       = surface.Refuses[CannotSignal](surface.New("top", "1.0"))
	Load      = surface.NewCell[float64](Top, "load", "The one-minute load average.")
	Processes = surface.NewCollection[Process](Top, "processes", "Running processes, by pid.")
	Kill      = surface.NewProcedure[Signal, struct{}](Top, "proc.kill", "Send a signal to a process.")

	Public = surface.Expose(Load, Processes, Kill)
)

// A Process is one row of the table.
type Process struct {
	PID     int     `json:"pid"`
	Command string  `json:"command"`
	CPU     float64 `json:"cpu" doc:"Percent of one core, as ps reports it."`
	Memory  int     `json:"memory" doc:"Resident bytes."`
}

// Signal is the input of Kill. The kernel reads a pid below 1 as many processes,
// and keeps only 32 bits of a larger one.
type Signal struct {
	PID    int    `json:"pid" doc:"The process." jsonschema:"minimum=2,maximum=2147483647"`
	Signal string `json:"signal,omitzero" doc:"Which one." jsonschema:"enum=TERM,enum=INT,enum=HUP,enum=KILL,default=TERM"`
}

// CannotSignal is how Kill refuses.
type CannotSignal struct {
	PID    int    `json:"pid"`
	Reason string `json:"message"`
}

func (e CannotSignal) Error() string { return fmt.Sprintf("process %d: %s", e.PID, e.Reason) }

// RefusalTag implements [surface.Refusal].
func (CannotSignal) RefusalTag() string { return "CannotSignal" }

type limit struct {
	Count int `json:"count,omitzero" doc:"How many to list." jsonschema:"minimum=1,default=10"`
}

// Busiest is a hand-written verb: it runs in the command or the MCP server, as a client.
var Busiest = surface.NewVerb("busiest", "List the processes that use the most CPU.", busiest, surface.ReadOnly()).
	Needing(Processes)

func busiest(ctx context.Context, c *surface.Client, in limit) (all []Process, err error) {
	for snapshot, err := range Processes.Watch(ctx, c) {
		if err != nil {
			return nil, err
		}
		for _, entry := range snapshot.Upserts {
			all = append(all, entry.Value)
		}
		break
	}
	slices.SortFunc(all, func(a, b Process) int { return cmp.Compare(b.CPU, a.CPU) })
	return all[:min(in.Count, len(all))], nil
}
