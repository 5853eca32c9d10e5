package run

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// Manifest is what was asked of a run. It is stored as run.json and never changes.
type Manifest struct {
	Format    int       `json:"format"`
	ID        string    `json:"runId"`
	RequestID string    `json:"requestId,omitzero"`
	CreatedAt int64     `json:"createdAt"`
	Build     api.Build `json:"build"`

	Repo       string   `json:"repo"`
	RepoRoot   string   `json:"repoRoot"`
	Dir        string   `json:"dir,omitzero"`
	Branch     string   `json:"branch"`
	SHA        string   `json:"sha"`
	Subject    string   `json:"subject,omitzero"`
	ContentSHA string   `json:"contentSha"`
	Dirty      bool     `json:"dirty"`
	Mode       api.Mode `json:"mode"`
	Seq        int      `json:"seq"`

	// Folder holds the justfile. It is from RepoRoot, and "" there. The two name the run's pipeline.
	Folder string `json:"folder,omitzero"`
	// Ref is the revision that was asked for, if the run is not of the checkout's HEAD.
	Ref string `json:"ref,omitzero"`

	Scope       api.Scope   `json:"scope"`
	FullScope   bool        `json:"fullScope"`
	Options     api.Options `json:"options"`
	HostsSource string      `json:"hostsSource"`
	Lanes       []LanePlan  `json:"lanes"`
	Lineage     *Lineage    `json:"lineage,omitzero"`

	// Execution says where the content is and which hosts may run it. Only
	// the launcher and the coordinator read it.
	Execution jsontext.Value `json:"execution,omitzero"`
	// Beyond says that the run may have nodes which a full run has not.
	Beyond bool `json:"beyond,omitzero"`
	// Copy has the pipeline's odu:copy globs.
	Copy []string `json:"copy,omitempty"`
	// EnvDigest is a salted hash of a check's whole environment and of the stamps of its
	// odu:copy files, for a later check to compare its own with.
	EnvDigest string `json:"envDigest,omitzero"`
	// LaunchError is set when the service claimed the id because no
	// coordinator could be started.
	LaunchError string `json:"launchError,omitzero"`
}

// LanePlan is what to run on one platform.
type LanePlan struct {
	Platform string `json:"platform"`
	// Selectors narrow the pipeline; none means all of it.
	Selectors []string `json:"selectors,omitempty"`
	// Replay narrows it further, for a retry, to these tasks and all that runs before them.
	Replay []string `json:"replay,omitempty"`
	// Partitions are the shard counts that a retry must keep, by task.
	Partitions map[string]Partition `json:"partitions,omitempty"`
}

// Partition is how a sharded recipe was split.
type Partition struct {
	Total int `json:"total"`
	// Only lists the shards to run again, from 0; none means all.
	Only []int `json:"only,omitempty"`
}

// Lineage ties a relaunched retry to the runs before it. It carries their
// results, so the combined verdict holds after they have expired.
type Lineage struct {
	Parent string `json:"parent"`
	Origin string `json:"origin"`
	// Roots and Dependants are the nodes that the retry asked for.
	Roots      []string `json:"roots"`
	Dependants []string `json:"dependants,omitempty"`
	// FullScope and Lanes are the origin's.
	FullScope bool       `json:"fullScope"`
	Lanes     []LanePlan `json:"lanes"`
	Results   Results    `json:"results"`
}

// Results is what a chain of runs has found out about one content.
type Results struct {
	// Nodes has each node's latest result.
	Nodes []api.Node `json:"nodes"`
	// Graphs has each platform's graph, from the first run that resolved it.
	Graphs map[string]*pipeline.Graph `json:"graphs"`
	// Failed names the nodes that have failed at any attempt.
	Failed []string `json:"failed,omitempty"`
}

// Then lays a later run's results over r. The earlier nodes keep their order and
// their edges, since a retry's graph is only a part of the first run's.
func (r Results) Then(later Results) Results {
	out := Results{
		Nodes:  slices.Clone(r.Nodes),
		Graphs: map[string]*pipeline.Graph{},
		Failed: slices.Concat(r.Failed, later.Failed),
	}
	maps.Copy(out.Graphs, later.Graphs)
	maps.Copy(out.Graphs, r.Graphs)
	slices.Sort(out.Failed)
	out.Failed = slices.Compact(out.Failed)
	at := make(map[string]int, len(r.Nodes))
	for i, n := range r.Nodes {
		at[n.ID] = i
	}
	for _, n := range later.Nodes {
		if i, ok := at[n.ID]; ok {
			n.Needs = r.Nodes[i].Needs
			out.Nodes[i] = n
		} else {
			out.Nodes = append(out.Nodes, n)
		}
	}
	return out
}

// SetupID is the id of a platform's setup node.
func SetupID(platform string) string { return api.NodeID(api.SetupName, platform) }

// ShardName is the name of one shard of a task. index counts from 0.
func ShardName(task string, index, total int) string {
	return fmt.Sprintf("%s[%d-of-%d]", task, index+1, total)
}
