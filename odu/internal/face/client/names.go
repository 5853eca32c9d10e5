package client

import (
	"context"
	"encoding/json"
	"regexp"

	"github.com/odu-ci/odu/surface"
)

// wholeRunID needs no looking up, and so still names a run that has expired.
var wholeRunID = regexp.MustCompile(`^[0-9][0-9a-z]{8}-[0-9a-z]{8}$`)

// WithRunNames makes each verb that has a runId take every name that [Resolve] does, as seen from
// dir. A search or a node's name with no run means what it does to `odu logs`. dir gives "" for a face
// that has no folder.
func WithRunNames(verbs []*surface.Verb, dir func() string) []*surface.Verb {
	named := make([]*surface.Verb, len(verbs))
	for i, verb := range verbs {
		named[i] = verb.Around(func(ctx context.Context, c *surface.Client, input []byte) ([]byte, error) {
			input, err := resolveRunID(ctx, c, dir(), input)
			if err != nil {
				return nil, err
			}
			return verb.Call(ctx, c, input)
		})
	}
	return named
}

func resolveRunID(ctx context.Context, c *surface.Client, dir string, input []byte) ([]byte, error) {
	var fields map[string]json.RawMessage
	var given struct{ RunID, Node, Key, Pattern string }
	if json.Unmarshal(input, &fields) != nil || json.Unmarshal(input, &given) != nil {
		return input, nil // the verb says what is wrong with it
	}
	wantsCurrent := (given.Node != "" || given.Pattern != "") && given.Key == "" && dir != ""
	if given.RunID == "" && !wantsCurrent || wholeRunID.MatchString(given.RunID) {
		return input, nil
	}
	run, err := Resolve(ctx, c, dir, given.RunID)
	if err == nil && given.RunID == "" && given.Node != "" {
		run, err = runWithNode(ctx, c, dir, run, given.Node)
	}
	if err != nil {
		return nil, err
	}
	fields["runId"], err = json.Marshal(run.RunID)
	if err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
