package surfacemcp_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/odu-ci/odu/surface"
)

// serveLines gives the output, and how long serving took on synctest's clock.
func serveLines(t *testing.T, lines ...string) (output string, took time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		client := newApp(3).client()
		defer client.Close()
		var out strings.Builder
		start := time.Now()
		err := mustNew(t, options()).Serve(t.Context(), client, strings.NewReader(strings.Join(lines, "\r\n")), &out)
		if err != nil {
			t.Error(err)
		}
		output, took = out.String(), time.Since(start)
	})
	return output, took
}

func TestABadLineGetsAnErrorAndTheRestTheirAnswers(t *testing.T) {
	output, took := serveLines(
		t,
		"\ufeff"+initialize,
		"",
		"hello",
		"{}",
		"["+callDouble+"]",
		strings.Repeat("x", surface.MaxFrame+1),
		callDouble,
	)
	for want, times := range map[string]int{
		"\n":                              6,
		`"serverInfo"`:                    1,
		"-32700":                          1,
		"not one JSON-RPC":                2,
		"16 MiB":                          1,
		`"structuredContent":{"value":6}`: 1,
	} {
		if strings.Count(output, want) != times {
			t.Errorf("want %q %d times in:\n%s", want, times, output)
		}
	}
	if took != 0 {
		t.Errorf("with nothing left to answer it stayed for %s", took)
	}
}

func TestTheEndOfInputCancelsACallThatWaits(t *testing.T) {
	if _, took := serveLines(t, initialize, callHang); took != time.Second {
		t.Errorf("it stayed for %s", took)
	}
}
