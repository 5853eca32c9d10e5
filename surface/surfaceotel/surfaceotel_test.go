package surfaceotel_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"testing"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfaceotel"
)

func TestSpansShowHowEachRequestEndedAndJoinAcrossALink(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	provider := surfaceotel.WithTracerProvider(sdk.NewTracerProvider(sdk.WithSpanProcessor(spans)))
	s := surface.New("shop", "1.0")
	srv := surface.NewServer(s,
		surface.WithLogger(slog.New(slog.DiscardHandler)), surface.WithInterceptors(surfaceotel.Server(provider)))
	stock := surface.NewCell[int](s, "stock", "")
	stock.Serve(srv, 3)
	order := surface.NewProcedure[string, bool](s, "order.place", "")
	order.Serve(srv, func(ctx context.Context, what string) (bool, error) {
		switch what {
		case "refuse":
			return false, surface.Refuse("sold_out", "none left")
		case "fail":
			return false, errors.New("the disk is full")
		case "panic":
			panic("boom")
		}
		return trace.SpanFromContext(ctx).IsRecording(), nil
	})

	// A link in memory would carry the span in the context, so this one is a socket.
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = srv.Serve(t.Context(), l, surface.Expose(stock, order)) }() // it ends with Shutdown
	dial := func(context.Context) (io.ReadWriteCloser, error) { return net.Dial("tcp", l.Addr().String()) }
	client := surface.NewClient(dial, surface.ClientInterceptors(surfaceotel.Client(provider)))
	defer client.Close()

	for _, what := range []string{"tea", "refuse", "fail", "panic"} {
		if traced, err := order.Call(t.Context(), client, what); traced != (what == "tea") {
			t.Errorf("%s: %v, %v", what, traced, err)
		}
	}
	if _, err := stock.Get(t.Context(), client); err != nil {
		t.Fatal(err)
	}
	if err := srv.Shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}

	clientSpans := map[trace.SpanID]sdk.ReadOnlySpan{}
	for _, span := range spans.Ended() {
		if span.SpanKind() == trace.SpanKindClient {
			clientSpans[span.SpanContext().SpanID()] = span
		}
	}
	var got []string
	for _, span := range spans.Ended() {
		if parent := clientSpans[span.Parent().SpanID()]; parent != nil && span.Parent().IsRemote() {
			got = append(got, fmt.Sprint(span.Name(), " ", parent.Status(), " ", span.Status()))
		}
	}
	want := []string{
		"order/place {Unset } {Unset }",
		"order/place {Error sold_out} {Unset }",
		"order/place {Error internal} {Error internal}",
		"order/place {Error internal} {Error internal}",
		"stock/get {Unset } {Unset }",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
