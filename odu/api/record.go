package api

import (
	"math"

	"github.com/go-json-experiment/json"
)

// RecordsInput asks for a checkout's finished runs.
type RecordsInput struct {
	Checkout string `json:"checkout" doc:"An absolute path in the checkout. If just finds a justfile from there, only that pipeline's runs are given."`
	Limit    int    `json:"limit,omitzero" jsonschema:"minimum=1" doc:"The most runs to give; all by default."`
}

// Record is a finished run as the TypeScript Odu lists it, and as .ci/<sha7>/runs/<seq>.json holds it.
type Record struct {
	Version    int          `json:"version"`
	Repo       *string      `json:"repo"`
	SHA        string       `json:"sha"`
	Seq        int          `json:"seq"`
	Dirty      bool         `json:"dirty"`
	Pipeline   string       `json:"pipeline"`
	Outcome    Outcome      `json:"outcome"`
	StartedAt  Millis       `json:"startedAt"`
	FinishedAt Millis       `json:"finishedAt"`
	Lanes      []RecordLane `json:"lanes"`
	Nodes      []RecordNode `json:"nodes"`
	Unposted   []Debt       `json:"unposted,omitempty"`

	// Only our own records have these.
	RunID     string `json:"runId,omitzero"`
	Folder    string `json:"folder,omitzero"`
	FullScope *bool  `json:"fullScope,omitzero"`
}

// RecordLane says where a platform ran.
type RecordLane struct {
	Platform string `json:"platform"`
	Host     string `json:"host"`
}

// RecordNode is a node's last result. An interrupted run's may be pending or running.
type RecordNode struct {
	ID         string  `json:"id"`
	Name       string  `json:"name"`
	Status     Status  `json:"status"`
	ExitCode   *int    `json:"exitCode"`
	DurationMs *Millis `json:"durationMs"`
}

// Millis is a time or a duration in milliseconds.
type Millis int64

// UnmarshalJSON takes fractions too: JavaScript has one kind of number.
func (m *Millis) UnmarshalJSON(data []byte) error {
	var f float64
	err := json.Unmarshal(data, &f)
	*m = Millis(math.Round(f))
	return err
}
