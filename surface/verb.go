package surface

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/invopop/jsonschema"
)

// A Verb is a command of a CLI and a tool of an MCP server: an exposed
// procedure, or a function written by hand that runs beside the caller and may
// make any number of calls. It is immutable.
type Verb struct {
	Name    string
	Doc     string
	Mutates bool
	Member  *Member   // the procedure; nil for a hand-written verb
	Needs   *Exposure // nil unless the verb was made by [Verb.Needing]

	about *Member
	run   func(ctx context.Context, c *Client, input []byte) ([]byte, error)
}

// NewVerb declares a hand-written verb. It reaches only what its client's
// exposure allows. Errors follow the rules of a handler's: see [Classify].
func NewVerb[In, Out any](name, doc string, run func(context.Context, *Client, In) (Out, error), opts ...Option) *Verb {
	if !validName(name) {
		panic(fmt.Sprintf("surface: verb %q: a name is letters, digits, _ and -", name))
	}
	return verbOf(describe[In, Out](KindProcedure, name, doc, opts), run)
}

// Via returns a verb that takes the place of p's own in [Exposure.Verbs], and
// calls run instead of p: for example to repeat a read after a redial.
func (p *Procedure[In, Out]) Via(run func(context.Context, *Client, In) (Out, error)) *Verb {
	v := verbOf(p.Member, run)
	v.Member = p.Member
	return v
}

// Needing returns v for the callers whose exposure has all of grants. An MCP server
// that knows its callers offers and runs it for those alone. Without Needing, a
// hand-written verb is for the callers who may use all that the MCP server offers.
func (v *Verb) Needing(grants ...Grant) *Verb {
	needing := *v
	needing.Needs = v.Needs.With(grants...)
	return &needing
}

// Around returns a verb with v's name and schemas that calls run instead, with JSON that has not been
// checked yet. run can adjust the input or the answer around [Verb.Call] of v, whatever v's types are.
func (v *Verb) Around(run func(ctx context.Context, c *Client, input []byte) ([]byte, error)) *Verb {
	around := *v
	around.run = run
	return &around
}

func verbOf[In, Out any](m *Member, run func(context.Context, *Client, In) (Out, error)) *Verb {
	return &Verb{Name: m.Verb(), Doc: m.Doc, Mutates: m.Mutates, about: m,
		run: func(ctx context.Context, c *Client, input []byte) ([]byte, error) {
			var in In
			if err := m.accept(input, &in); err != nil {
				return nil, err
			}
			out, err := run(ctx, c, in)
			if err != nil {
				return nil, err
			}
			return encode(&out)
		}}
}

func procedureVerb(m *Member) *Verb {
	return &Verb{Name: m.Verb(), Doc: m.Doc, Mutates: m.Mutates, Member: m, about: m,
		run: func(ctx context.Context, c *Client, input []byte) ([]byte, error) {
			payload, err := compact(input)
			if err != nil {
				return nil, err
			}
			return c.call(ctx, m, m.Tag(""), payload)
		}}
}

// InputSchema is as [Member.InputSchema].
func (v *Verb) InputSchema() *jsonschema.Schema { return v.about.InputSchema() }

// OutputSchema is as [Member.OutputSchema].
func (v *Verb) OutputSchema() *jsonschema.Schema { return v.about.OutputSchema() }

// Validate is as [Member.Validate].
func (v *Verb) Validate(input []byte) error { return v.about.Validate(input) }

// Call runs the verb with JSON input and returns JSON. Its error is an [*Error],
// or that of ctx. The detail of a fault or a panic goes to [slog.Default].
func (v *Verb) Call(ctx context.Context, c *Client, input []byte) (output []byte, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = recovered(p)
		}
		if err == nil {
			return
		}
		known := recognise(err, nil)
		switch {
		case known != nil:
			err = known
		case ctx.Err() != nil:
			err = ctx.Err()
		default:
			logFault(slog.Default(), v.Name, err)
			err = internalFault()
		}
	}()
	return v.run(ctx, c, input)
}
