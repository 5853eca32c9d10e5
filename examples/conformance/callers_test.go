package conformance

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfaceapp/httpapi"
	"github.com/odu-ci/odu/surfacemcp"
)

type memo struct {
	Owner string `json:"owner"`
	Text  string `json:"text"`
}

type principal struct{ name string }

// In a team a token is its user's name, and only red may purge and see the budget.
var (
	teamAPI    = surface.New("team", "1.0")
	memos      = surface.NewCollection[memo](teamAPI, "memos", "")
	budget     = surface.NewCell[int](teamAPI, "budget", "")
	writeMemo  = surface.NewUpsert(memos, "")
	deleteMemo = surface.NewDelete(memos, "")
	meet       = surface.NewProcedure[struct{}, struct{}](teamAPI, "team.meet", "")
	purge      = surface.NewProcedure[struct{}, struct{}](teamAPI, "team.purge", "")

	forBlue = surface.Expose(memos, writeMemo, deleteMemo, meet)
	forRed  = forBlue.With(purge, budget)
)

type team struct {
	t           *testing.T
	origin      string
	memos       *surface.CollectionState[memo]
	blueRevoked chan struct{}
}

type middlewareKey struct{}

func newTeam(t *testing.T) *team {
	tm := &team{t: t, blueRevoked: make(chan struct{})}
	srv := surface.NewServer(teamAPI, surface.WithLogger(slog.New(slog.DiscardHandler)))
	budget.Serve(srv, 100)
	tm.memos = memos.Serve(srv)
	tm.memos.Replace(map[string]memo{"r1": {"red", "red's secret"}, "b1": {"blue", "mine"}})
	memos.ServeView(srv, func(ctx context.Context, _ string, m memo) bool {
		who, _ := surface.PrincipalFrom[principal](ctx)
		return m.Owner == who.name
	})
	purge.Serve(srv, func(context.Context, struct{}) (struct{}, error) {
		tm.memos.Replace(nil)
		return struct{}{}, nil
	})
	// Two calls wait for each other, and then each fails in its own caller's name.
	other := make(chan struct{})
	meet.Serve(srv, func(ctx context.Context, none struct{}) (struct{}, error) {
		select {
		case other <- none:
		case <-other:
		case <-ctx.Done():
		}
		who, _ := surface.PrincipalFrom[principal](ctx)
		return none, surface.Refuse("met", "%s via %v", who.name, ctx.Value(middlewareKey{}))
	})

	agents, err := surfacemcp.New(surfacemcp.Options{Name: "team", Expose: forRed, SkipOriginCheck: true})
	exampletest.Check(t, err)
	connect := func(r *http.Request) *surface.Client {
		return srv.Client(surfaceapp.ExposureOf(r), surfaceapp.CallerOf(r))
	}
	handler := surfaceapp.Handler(srv, surfaceapp.Options{
		Policy: tm.policy,
		ExposeFor: func(caller surface.Caller) *surface.Exposure {
			return map[string]*surface.Exposure{"red": forRed, "blue": forBlue}[caller.User]
		},
		Routes: map[string]http.Handler{httpapi.Path: httpapi.Handler(srv), "/mcp": agents.Handler(t.Context(), connect)},
	})
	tm.origin = serveTCP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), middlewareKey{}, "middleware")))
	}))
	return tm
}

func (tm *team) policy(r *http.Request) (surface.Caller, *surfaceapp.Denial) {
	switch name := surfaceapp.BearerToken(r); name {
	case "red":
		return surface.Caller{User: name, Principal: principal{name}}, nil
	case "blue":
		return surface.Caller{User: name, Principal: principal{name}, Revoked: tm.blueRevoked}, nil
	}
	return surface.Caller{}, &surfaceapp.Denial{Status: http.StatusUnauthorized, Message: "send a token"}
}

func TestOnEveryFaceOneCallerNeverSeesOrChangesAnothers(t *testing.T) {
	t.Parallel()
	for name, signIn := range teamFaces {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t)
			red, blue := signIn(tm, "red"), signIn(tm, "blue")
			tm.wantHiddenLikeAbsent(blue)
			tm.wantNoForeignWrite(blue)
			tm.wantOwnErrors(map[string]teamFace{"red": red, "blue": blue})
			tm.wantOwnChangesUntilRevoked(blue)
			exampletest.Contains(t, red.read("r1"), "red's second secret")
		})
	}
}

func (tm *team) wantHiddenLikeAbsent(blue teamFace) {
	exampletest.Contains(tm.t, blue.read("b1"), "mine")
	hidden, absent := blue.read("r1"), strings.ReplaceAll(blue.read("zz"), "zz", "r1")
	if hidden != absent {
		tm.t.Errorf("a hidden item gives %q, and an absent one %q", hidden, absent)
	}
}

func (tm *team) wantNoForeignWrite(blue teamFace) {
	refused := blue.call("memos_upsert", `{"key":"r1","value":{"owner":"blue","text":"taken"}}`)
	exampletest.Contains(tm.t, refused, surface.CodeForbidden)
	// MCP has words of its own for a name that does not exist.
	unknown := regexp.MustCompile(surface.CodeUnknownMember + `|unknown tool "team_purge"`)
	if got := blue.call("team_purge", `{}`); !unknown.MatchString(got) {
		tm.t.Errorf("blue's purge gave %s", got)
	}
	hidden, absent := blue.call("memos_delete", keyInput("r1")), blue.call("memos_delete", keyInput("zz"))
	if hidden != absent {
		tm.t.Errorf("deleting a hidden item gives %q, and an absent one %q", hidden, absent)
	}
	if got, _ := tm.memos.Get("r1"); got != (memo{"red", "red's secret"}) {
		tm.t.Errorf("red's memo is now %v", got)
	}
}

func (tm *team) wantOwnErrors(users map[string]teamFace) {
	var calls sync.WaitGroup
	for name, face := range users {
		calls.Go(func() { exampletest.Contains(tm.t, face.call("team_meet", `{}`), name+" via middleware") })
	}
	calls.Wait()
}

func (tm *team) wantOwnChangesUntilRevoked(blue teamFace) {
	changes := surfacetest.Follow(tm.t, blue.watch)
	await := func(part string) {
		changes.Until(func(line string) bool {
			if strings.Contains(line, "r1") || strings.Contains(line, "secret") {
				tm.t.Errorf("blue was told %s", line)
			}
			return strings.Contains(line, part)
		})
	}
	await("b1")
	tm.memos.Put("r1", memo{"red", "red's second secret"})
	tm.memos.Put("b1", memo{"red", "now a secret"})
	tm.memos.Put("b2", memo{"blue", "new"})
	await("b2")
	if got := blue.read("b1"); strings.Contains(got, "mine") || strings.Contains(got, "secret") {
		tm.t.Errorf("an item that left the view gives %s", got)
	}

	close(tm.blueRevoked)
	tm.memos.Put("b3", memo{"blue", "too late"})
	if blue.watchEnds {
		rest, err := changes.Rest()
		if strings.Contains(fmt.Sprint(rest, err), "b3") {
			tm.t.Errorf("after its revocation blue was told %s", rest)
		}
	}
	// The wording depends on whether the client meets the end of its link or the refusal of its next dial.
	if got := blue.read("b3"); !regexp.MustCompile(`was revoked|Unauthorized|connection closed`).MatchString(got) {
		tm.t.Errorf("after its revocation blue read %s", got)
	}
}

func TestAnMCPSessionAndItsListsBelongToOneCaller(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	red := tm.mcpSession(tm.mcpOverHTTP("red"), withSessions, nil)
	blue := tm.mcpSession(tm.mcpOverHTTP("blue"), sessionless, nil)
	if got := fmt.Sprint(exampletest.ToolNames(t, blue)); got != "[memos_delete memos_upsert team_meet]" {
		t.Errorf("blue is offered %s", got)
	}
	for _, method := range []string{"GET", "POST", "DELETE"} {
		got := tm.http("blue", method, "/mcp", `{"jsonrpc":"2.0","id":1,"method":"ping"}`, "Mcp-Session-Id", red.ID())
		exampletest.Contains(t, got, "403", "another user")
	}
	exampletest.Contains(t, fmt.Sprint(exampletest.ToolNames(t, red)), "team_purge")
}

func TestMCPAnswersForWhatIsNotExposedAsForWhatDoesNotExist(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	blue := tm.mcpSession(tm.mcpOverHTTP("blue"), withSessions, nil)
	ask := func(tool, cell string) string {
		uri := "surface://cells/" + cell
		_, called := exampletest.CallTool(t.Context(), blue, tool, struct{}{})
		_, read := blue.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
		subscribed := blue.Subscribe(t.Context(), &mcp.SubscribeParams{URI: uri})
		return strings.NewReplacer(tool, "TOOL", cell, "CELL").Replace(fmt.Sprintln(called, read, subscribed))
	}
	if hidden, absent := ask("team_purge", "budget"), ask("team_other", "nothing"); hidden != absent {
		t.Errorf("hidden names give %s, and absent ones %s", hidden, absent)
	}
}
