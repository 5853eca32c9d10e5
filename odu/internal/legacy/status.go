package legacy

import (
	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

// Status is the answer of odu status. The run's identity and verdict are our additions.
type Status struct {
	Nodes   []statusNode `json:"nodes"`
	Posting struct {
		Owed []api.Debt `json:"owed"`
	} `json:"posting"`
	Run statusRun `json:"run"`
}

type statusNode struct {
	ID         string     `json:"id"`
	Name       string     `json:"name"`
	Status     api.Status `json:"status"`
	ExitCode   *int       `json:"exit_code"`
	DurationMs *int64     `json:"duration_ms"`
	Attempt    int        `json:"attempt"`
	Host       string     `json:"host"`
	LogKey     string     `json:"log_key"`
	api.Reuse

	SilentSince int64 `json:"silent_since,omitzero"`
	Overdue     bool  `json:"overdue,omitzero"`
}

type statusRun struct {
	Phase           string       `json:"phase"`
	ElapsedMs       int64        `json:"elapsed_ms"`
	Lanes           []statusLane `json:"lanes"`
	ID              string       `json:"id"`
	Folder          string       `json:"folder,omitzero"`
	SHA             string       `json:"sha"`
	Seq             int          `json:"seq"`
	State           api.RunState `json:"state"`
	Passed          bool         `json:"passed"`
	Outcome         api.Outcome  `json:"outcome,omitzero"`
	FullScope       bool         `json:"full_scope"`
	CheckoutChanged bool         `json:"checkout_changed,omitzero"`
	HeadMoved       bool         `json:"head_moved,omitzero"`
}

type statusLane struct {
	State     string   `json:"state"`
	Platform  string   `json:"platform"`
	Pool      []string `json:"pool,omitempty"`
	Host      string   `json:"host,omitzero"`
	Position  int      `json:"position,omitzero"`
	Workspace string   `json:"workspace,omitzero"`
}

// NewStatus describes where a run stands.
func NewStatus(v *client.View, drift client.Drift) Status {
	result := v.Result()
	s := Status{Run: statusRun{
		Phase: "lanes", ElapsedMs: text.Elapsed(v.Run), ID: v.Run.RunID, Folder: v.Run.Folder,
		SHA: v.Run.SHA, Seq: v.Run.Seq, State: v.Run.State,
		Passed: result.Passed, Outcome: result.Outcome, FullScope: result.FullScope,
		CheckoutChanged: drift.Changed, HeadMoved: drift.HeadMoved,
	}}
	s.Posting.Owed = v.Debt
	for _, n := range v.Nodes {
		name, _ := api.SplitNodeID(n.ID)
		s.Nodes = append(s.Nodes, statusNode{
			n.ID, name, n.Status, n.ExitCode, n.DurationMs, n.Attempt.Attempt, n.Host, n.LogKey, n.Reuse,
			n.SilentSince, n.Overdue,
		})
	}
	for _, l := range v.Lanes {
		if l.Host != "" {
			s.Run.Lanes = append(s.Run.Lanes, statusLane{
				State: "leased", Platform: l.Platform, Host: l.Host, Workspace: l.Workspace,
			})
		} else if l.Phase != api.LaneClosed {
			s.Run.Lanes = append(s.Run.Lanes, statusLane{
				State: "claiming", Platform: l.Platform, Pool: l.Pool, Position: l.Position,
			})
		}
	}
	if v.Run.State == api.StateQueued || v.Run.State == api.StateProvisioning {
		s.Run.Phase = "provisioning"
	} else if len(s.Run.Lanes) == 0 {
		s.Run.Phase = "no_lanes"
	}
	return s
}
