package tools

import (
	"context"
	"iter"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacemcp"
)

const (
	nodesURI      = "surface://streams/nodes"
	logsURI       = "surface://collections/logs/"
	checkoutQuery = "?checkout="
)

// Resources move on to each new run of the checkout.
func (s Set) Resources() []surfacemcp.Resource {
	return []surfacemcp.Resource{
		{
			URI: nodesURI, Name: "newest nodes", Watch: s.watchNodes,
			Doc: "The nodes of the newest run of this server's checkout.",
		},
		{
			URI: nodesURI + checkoutQuery + "{+checkout}", Name: "newest nodes of a checkout", Watch: s.watchNodes,
			Doc: "The nodes of another checkout's newest run.",
		},
		{
			URI: logsURI + "{+id}", Name: "logs", Watch: s.watchLog,
			Doc: "The last 64 KiB of a node's log in the checkout's newest run. " +
				"Add " + checkoutQuery + "PATH for another checkout.",
		},
	}
}

// parse splits a URI into what follows prefix, and the checkout.
func (s Set) parse(uri, prefix string) (rest, dir string) {
	// The SDK matches only URIs whose escapes are whole.
	rest, dir, _ = strings.Cut(strings.TrimPrefix(uri, prefix), checkoutQuery)
	rest, _ = url.PathUnescape(rest)
	dir, _ = url.PathUnescape(dir)
	return rest, s.dir(inCheckout{dir})
}

type nodesValue struct {
	Run      bool        `json:"run"` // it is live
	RunID    string      `json:"run_id,omitzero"`
	Folder   string      `json:"folder,omitzero"`
	Pipeline *string     `json:"pipeline"`
	SHA7     string      `json:"sha7"`
	Seq      *int        `json:"seq"`
	Nodes    []nodeValue `json:"nodes"`
	Unposted []api.Debt  `json:"unposted"`
}

type nodeValue struct {
	ID         string     `json:"id"`
	Name       string     `json:"name"`
	Status     api.Status `json:"status"`
	ExitCode   *int       `json:"exit_code"`
	DurationMs *int64     `json:"duration_ms"`
	Red        bool       `json:"red"`
	api.Reuse
}

func (s Set) watchNodes(ctx context.Context, c *surface.Client, uri string) iter.Seq2[surfacemcp.Value, error] {
	_, dir := s.parse(uri, nodesURI)
	return mapped(newestViews(ctx, c, dir), func(v *client.View) (surfacemcp.Value, error) {
		var out nodesValue
		if run := v.Run; run.RunID != "" {
			out = nodesValue{
				Run: run.State.Live(), RunID: run.RunID, Folder: run.Folder, Pipeline: &run.Pipeline,
				SHA7: api.ShortSHA(run.SHA), Seq: &run.Seq, Unposted: v.Debt,
			}
		}
		for _, n := range v.Nodes {
			name, _ := api.SplitNodeID(n.ID)
			out.Nodes = append(out.Nodes,
				nodeValue{n.ID, name, n.Status, n.ExitCode, n.DurationMs, n.Status.Red(), n.Reuse})
		}
		encoded, err := json.Marshal(out)
		return surfacemcp.Value{Value: encoded, Present: true}, err
	})
}

func (s Set) watchLog(ctx context.Context, c *surface.Client, uri string) iter.Seq2[surfacemcp.Value, error] {
	node, dir := s.parse(uri, logsURI)
	keys := func(ctx context.Context) iter.Seq2[string, error] {
		return mapped(newestViews(ctx, c, dir), func(v *client.View) (string, error) {
			found := v.Match(node)
			if len(found) > 1 {
				return "", api.Refuse(api.BadInput,
					"%q names %d nodes; give a whole id, such as %s", node, len(found), found[0].ID)
			} else if len(found) == 0 {
				return "", nil
			}
			return found[0].LogKey, nil
		})
	}
	tail := func(ctx context.Context, key string) iter.Seq2[surfacemcp.Value, error] {
		input, _ := json.Marshal(surface.Key{Key: key}) // it was decoded from JSON
		return c.StreamItem(ctx, api.LogTails.Tag("get"), input)
	}
	return switching(ctx, keys, surfacemcp.Value{}, tail)
}

// newestViews follows whichever run is the checkout's newest. The view is empty while there is none.
func newestViews(ctx context.Context, c *surface.Client, dir string) iter.Seq2[*client.View, error] {
	runIDs := func(ctx context.Context) iter.Seq2[string, error] {
		return mapped(api.Runs.WatchKeys(ctx, c), func([]string) (string, error) {
			run, err := client.Resolve(ctx, c, dir, client.Latest)
			if noRun(err) {
				err = nil
			}
			return run.RunID, err
		})
	}
	views := func(ctx context.Context, runID string) iter.Seq2[*client.View, error] {
		v := &client.View{Combined: true}
		frames := api.Nodes.Watch(ctx, c, api.NodesInput{RunID: runID})
		return mapped(frames, func(frame api.NodesFrame) (*client.View, error) {
			v.Apply(frame)
			return v, nil
		})
	}
	return switching(ctx, runIDs, &client.View{}, views)
}
