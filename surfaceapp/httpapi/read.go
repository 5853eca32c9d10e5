package httpapi

import (
	"context"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
)

// readDeadline is how long a read waits for the first value.
const readDeadline = 30 * time.Second

// A value is one step of a subscription: JSON, or the news that a collection's item is absent.
type value = surface.Item[[]byte]

// A subscription is what a GET asks for.
type subscription struct {
	target
	verb  string
	input []byte
}

// read answers a GET. The suffix is what follows the member's name: nothing, or a slash and a key.
func (h *handler) read(w http.ResponseWriter, r *http.Request, member target, suffix string) {
	sub, err := parseSubscription(r, member, suffix)
	if err != nil {
		writeError(w, err)
		return
	}
	client := h.srv.Client(surfaceapp.ExposureOf(r), surfaceapp.CallerOf(r))
	defer client.Close()
	ctx := surface.WithFaceHeaders(r.Context(), r.Header.Get)
	switch {
	case r.Method == http.MethodGet && acceptsEvents(r):
		follow(ctx, w, sub.open(ctx, client))
	case member.Kind == surface.KindEvent:
		refusal := surface.Refuse(surface.CodeBadInput, "an event has no value; follow it with Accept: %s", eventsType)
		writeJSON(w, http.StatusNotAcceptable, refusal.JSON())
	default:
		body, err := sub.readOnce(ctx, client)
		if err != nil {
			writeError(w, explainEnd(ctx, err))
			return
		}
		writeJSON(w, http.StatusOK, body)
	}
}

func parseSubscription(r *http.Request, member target, suffix string) (sub subscription, err error) {
	sub = subscription{target: member, verb: "get"}
	key, hasKey := strings.CutPrefix(suffix, "/")
	query := r.URL.Query()
	switch {
	case member.Kind == surface.KindCollection && hasKey:
		sub.input, err = member.ParseInput(key)
	case member.Kind == surface.KindCollection && member.NoKeys:
		err = surface.Refuse(surface.CodeBadInput, "%s cannot be listed; add /KEY to read one item", member.Name)
	case member.Kind == surface.KindCollection:
		sub.verb = "deltas"
	case hasKey:
		err = surface.Refuse(CodeNotFound, "%s is a %s, and has no keys", member.Name, member.Kind)
	case query.Has("input"):
		sub.input, err = member.ParseInput(query.Get("input"))
	default:
		err = member.Validate(nil)
	}
	return sub, err
}

func (s subscription) open(ctx context.Context, client *surface.Client) iter.Seq2[value, error] {
	return func(yield func(value, error) bool) {
		for v, err := range client.StreamItem(ctx, s.tag(s.verb), s.input) {
			if !yield(v, s.Typed(err)) {
				return
			}
		}
	}
}

func (s subscription) readOnce(ctx context.Context, client *surface.Client) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, readDeadline)
	defer cancel()
	first, present, err := client.Read(ctx, s.tag(s.verb), s.input)
	switch {
	case err != nil:
		return nil, s.Typed(err)
	case !present:
		return nil, surface.Refuse(CodeNotFound, "%s has no such item", s.Name)
	case s.verb == "deltas":
		return snapshotAsObject(first)
	}
	return first, nil
}

// snapshotAsObject turns the [key, item] pairs that a collection opens with into {key: item}.
func snapshotAsObject(delta []byte) ([]byte, error) {
	var snapshot struct {
		Entries [][2]jsontext.Value `json:"entries"`
	}
	if err := json.Unmarshal(delta, &snapshot, jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	object := []byte("{")
	for i, entry := range snapshot.Entries {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(object, entry[0]...)
		object = append(object, ':')
		object = append(object, entry[1]...)
	}
	return append(object, '}'), nil
}

// explainEnd replaces the error of a request that was cancelled by the reason for that.
func explainEnd(ctx context.Context, err error) error {
	caller := surface.CallerFrom(ctx)
	if expired := caller.Err(); expired != nil {
		return expired
	}
	if ctx.Err() != nil {
		return surface.ErrInterrupted
	}
	return err
}
