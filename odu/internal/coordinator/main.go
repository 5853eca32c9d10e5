// Package coordinator is the process that carries out one run, and the only writer of its journal.
// It needs neither the service nor whoever started it.
//
// Package core makes every decision. This one is the shell around it: it gives the
// core its inputs one at a time, journals the events, and carries out the effects.
package coordinator

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"syscall"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/repo/mirror"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/store/state"
	"github.com/odu-ci/odu/odu/internal/sys/crashpoint"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
)

// Command is the hidden command that runs Main.
const Command = "__coordinator"

// Plan is a manifest's Execution.
type Plan struct {
	Content mirror.Content        `json:"content"`
	Pools   map[string]hosts.Pool `json:"pools"`
	// Justfile is the one that just found in the checkout, from its top.
	Justfile string `json:"justfile,omitzero"`
	// Origin is the repository's origin, without credentials.
	Origin string `json:"origin,omitzero"`
	// CIFiles is true where git ignores the checkout's .ci folder.
	CIFiles bool `json:"ciFiles,omitzero"`
}

// PlanOf reads a manifest's plan.
func PlanOf(m *run.Manifest) (plan Plan, err error) {
	if err := json.Unmarshal(m.Execution, &plan); err != nil {
		const message = "run %s does not record its content and hosts; start a new run"
		return plan, api.Refuse(api.NotReplayable, message, m.ID)
	}
	return plan, nil
}

// Store is where the mirrors and workspaces of a state folder are.
func Store(f state.Folders) workspace.Store {
	return workspace.NewStore(f.Mirrors(), f.Workspaces)
}

// Main is the coordinator process.
func Main(openCopies func(environ.Env, *run.Manifest) Copies) int {
	syscall.CloseOnExec(handoffFD)
	link := os.NewFile(handoffFD, "handoff")
	c, err := claim(link)
	if errors.Is(err, errNoRun) {
		return 0
	} else if err != nil {
		io.WriteString(link, err.Error())
		return 1
	}
	crashpoint.At("coordinator.claimed")
	io.WriteString(link, Claimed) // the service may be gone; the run goes on
	link.Close()
	if c.plan.CIFiles {
		c.copies = openCopies(c.Env, c.Manifest)
		defer c.copies.Close()
	}
	if err := c.serve(); err != nil {
		slog.Error("the coordinator gives up", "run", c.Manifest.ID, "error", err)
		return 1
	}
	return 0
}

func claim(link *os.File) (*coordinator, error) {
	lock, err := receiveLock(link)
	if err != nil {
		return nil, err
	}
	defer lock.Turn.Drop()
	var h Handoff
	if err := json.UnmarshalRead(link, &h); err != nil {
		return nil, fmt.Errorf("read the run to start: %w", err)
	}
	crashpoint.At("coordinator.told")
	plan, err := PlanOf(h.Manifest)
	if err != nil {
		return nil, err
	}
	catalog, err := history.Open(h.Folders.Root)
	if err != nil {
		return nil, err
	}
	socket, err := catalog.Socket(h.Manifest.ID)
	if err != nil {
		return nil, err
	}
	// Listening comes first, so that whoever finds the run can dial it.
	listener, err := surface.ListenUnix(socket)
	if err != nil {
		return nil, err
	}
	journal, err := catalog.Claim(h.Manifest)
	if err != nil {
		listener.Close()
		return nil, err
	}
	c := newCoordinator(h, plan, catalog, journal)
	c.listener, c.checkout = listener, lock.Live
	return c, nil
}
