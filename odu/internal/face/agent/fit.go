package agent

import (
	"context"
	"encoding/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
)

// pageSizes has the paged verbs, with the size of page to shrink from.
var pageSizes = map[string]int{
	api.RunList.Verb():      20,
	api.ScriptList.Verb():   20,
	api.LogSearch.Verb():    50,
	api.LogRead.Verb():      api.DefaultLogPage,
	api.PipelineRead.Verb(): 100,
	api.ArtifactList.Verb(): 50,
	api.ArtifactRead.Verb(): api.DefaultLogPage,
	api.RunDiff.Verb():      api.DefaultLogPage,
}

// fitted keeps the answers of paged verbs to what a model can afford, unless the caller sets a limit of its own.
func fitted(verbs []*surface.Verb) []*surface.Verb {
	for i, verb := range verbs {
		if size, paged := pageSizes[verb.Name]; paged {
			verbs[i] = verb.Around(func(ctx context.Context, c *surface.Client, input []byte) ([]byte, error) {
				return callToFit(ctx, c, verb, input, size)
			})
		}
	}
	return verbs
}

func callToFit(ctx context.Context, c *surface.Client, verb *surface.Verb, input []byte, limit int) ([]byte, error) {
	answer, err := verb.Call(ctx, c, input)
	var fields map[string]any
	if json.Unmarshal(input, &fields) != nil || fields == nil || fields["limit"] != nil {
		return answer, err
	}
	for err == nil && len(answer) > api.MaxAttentionBytes && limit > 1 {
		limit = max(1, limit*3/4)
		fields["limit"] = limit
		input, _ = json.Marshal(fields) // they came from JSON
		answer, err = verb.Call(ctx, c, input)
	}
	return answer, err
}
