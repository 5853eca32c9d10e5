// Package surface declares an API once, as typed Go values, and serves it over
// any link. Sibling modules turn the same declaration into a WebSocket endpoint
// (surfaceapp), a command line (surfacecli), MCP tools (surfacemcp) and a
// per-user daemon (surfacedaemon).
//
// # Declare
//
// A surface has five kinds of member: a [Cell] is one live value, a [Collection]
// is live values by key, a [Stream] is a sequence for each subscriber, an
// [Event] is an occurrence for whoever listens, and a [Procedure] is a call.
//
//	var (
//		Top  = surface.New("top", "1.0")
//		Load = surface.NewCell[float64](Top, "load", "One-minute load average.")
//		Kill = surface.NewProcedure[KillInput, struct{}](Top, "proc.kill", "Signal a process.")
//
//		Public = surface.Expose(Load, Kill)
//	)
//
// Schemas come from the Go types, when first needed:
//
//	type KillInput struct {
//		PID    int    `json:"pid" doc:"The process." jsonschema:"minimum=2"`
//		Signal string `json:"signal,omitzero" jsonschema:"enum=TERM,enum=KILL,default=TERM"`
//	}
//
// A field is required unless it has omitzero or omitempty, and a required
// pointer may be null. A string type with a method Enum() []string is an enum.
// An input with an unknown field is refused; an output may gain fields. A nil
// slice is [], and invalid UTF-8 becomes U+FFFD.
//
// # Serve
//
//	srv := surface.NewServer(Top)
//	load := Load.Serve(srv, 0) // load.Set(0.42)
//	Kill.Serve(srv, kill)      // func(context.Context, KillInput) (struct{}, error)
//
//	l, err := surface.ListenUnix(path)
//	err = srv.Serve(ctx, l, Public)
//
// Each link is served with an [Exposure], and reaches nothing outside it.
// [WithInterceptors] wraps the calls of every link and face alike.
//
// # Call
//
//	client := surface.NewClient(surface.DialUnix(path))
//	defer client.Close()
//
//	_, err := Kill.Call(ctx, client, KillInput{PID: 4321})
//	for load, err := range Load.Watch(ctx, client) { ... }
//
// A subscription to state opens with a snapshot. A slow reader gets the latest
// state and never holds up a writer. The client dials again after a loss but
// repeats nothing; [Resubscribe] does that for a subscription.
//
// # Errors
//
// An [Error] is a refusal, a fault or a transport failure. A handler refuses
// with [Refuse], or with a type of its own declared by [Refuses], which the
// caller gets back through errors.As. Anything else that it returns, or a
// panic, is logged and fails that one call with fixed text.
//
// # Building on other state
//
// [NewSet], [NewPatch], [NewUpsert] and [NewDelete] let clients write.
// [Cell.Derive] computes state from state, [ProjectCell] maps a member of
// another surface, and [Server.Mount] puts several surfaces on one link.
// [Member], [Verb] and the untyped methods of [Client] are for those who write a face.
//
// # Callers
//
// A [Caller] says who is at the other end of a link, and until when.
// [PrincipalFrom] gives a handler the application's own account of that user,
// and [Collection.ServeView] shows each caller its own items.
//
// # Optional parts
//
// The packages below this one are attachment (files in an input), mirror (a
// remote surface served locally), stdio and remote (links to a child process and
// over ssh), surfaceotel (tracing) and surfacetest.
package surface
