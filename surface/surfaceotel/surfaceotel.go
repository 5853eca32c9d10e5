// Package surfaceotel traces a surface's calls and subscriptions with OpenTelemetry.
//
//	srv := surface.NewServer(Top, surface.WithInterceptors(surfaceotel.Server()))
//	client := surface.NewClient(dial, surface.ClientInterceptors(surfaceotel.Client()))
//
// The client sends its span as the W3C header traceparent. The server continues
// that trace, as it does one that came with a request of plain HTTP or of MCP
// over HTTP. Spans hold no inputs, answers or messages.
package surfaceotel

import (
	"context"
	"errors"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/odu-ci/odu/surface"
)

const scope = "github.com/odu-ci/odu/surface/surfaceotel"

// propagator reads and writes the headers of W3C Trace Context.
var propagator propagation.TraceContext

// An Option adjusts [Server] or [Client].
type Option func(*config)

// WithTracerProvider says where spans go. The default is the global provider.
func WithTracerProvider(provider trace.TracerProvider) Option {
	return func(c *config) { c.tracer = provider.Tracer(scope) }
}

type config struct{ tracer trace.Tracer }

func configure(opts []Option) *config {
	c := &config{tracer: otel.Tracer(scope)}
	for _, opt := range opts {
		opt(c)
	}
	return c
}

// Server returns the interceptor that gives each request a span, which is in
// its handler's context. A fault marks the span as an error; a refusal only names its code.
func Server(opts ...Option) surface.Interceptor {
	c := configure(opts)
	return func(ctx context.Context, call surface.Call, next func(context.Context) error) error {
		headers := propagation.MapCarrier{}
		for _, name := range propagator.Fields() {
			headers[name] = surface.Header(ctx, name)
		}
		ctx, span := c.start(propagator.Extract(ctx, headers), call, trace.SpanKindServer)
		defer span.End()
		span.SetAttributes(attribute.String("surface.link", surface.CallerFrom(ctx).Link))
		return record(ctx, span, call, next, false)
	}
}

// Client returns the interceptor that gives each request a span, and sends it to
// the server. Any failure but the caller's own cancellation marks the span as an error.
func Client(opts ...Option) surface.Interceptor {
	c := configure(opts)
	return func(ctx context.Context, call surface.Call, next func(context.Context) error) error {
		ctx, span := c.start(ctx, call, trace.SpanKindClient)
		defer span.End()
		headers := propagation.MapCarrier{}
		propagator.Inject(ctx, headers)
		for name, value := range headers {
			ctx = surface.WithHeader(ctx, name, value)
		}
		return record(ctx, span, call, next, true)
	}
}

func (c *config) start(ctx context.Context, call surface.Call, kind trace.SpanKind) (context.Context, trace.Span) {
	method := strings.TrimPrefix(call.Tag, "surface/")
	return c.tracer.Start(ctx, method, trace.WithSpanKind(kind), trace.WithAttributes(
		attribute.String("rpc.system.name", "surface"),
		attribute.String("rpc.method", method),
	))
}

// record runs next, and notes on span how it ended.
func record(
	ctx context.Context, span trace.Span, call surface.Call, next func(context.Context) error, refusalIsError bool,
) error {
	panicked := true
	defer func() {
		if panicked {
			markError(span, surface.CodeInternal)
		}
	}()
	err := next(ctx)
	panicked = false
	if err == nil {
		return nil
	}

	code, failed := surface.CodeInternal, true
	known := call.Failure(err)
	switch {
	case known != nil:
		code, failed = known.Code, known.Kind != surface.Refused || refusalIsError
	case errors.Is(ctx.Err(), context.Canceled):
		code, failed = "cancelled", false
	case ctx.Err() != nil:
		code = "deadline_exceeded"
	}
	span.SetAttributes(attribute.String("rpc.response.status_code", code))
	if failed {
		markError(span, code)
	}
	return err
}

func markError(span trace.Span, code string) {
	span.SetAttributes(attribute.String("error.type", code))
	span.SetStatus(codes.Error, code)
}
