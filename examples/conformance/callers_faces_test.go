package conformance

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacecli"
	"github.com/odu-ci/odu/surfacemcp"
)

// A teamFace is one user on one face. Each function gives all that the user is shown, errors too.
type teamFace struct {
	call func(verb, input string) string
	read func(key string) string
	// watch follows the memos. It shows at least their keys.
	watch iter.Seq2[string, error]
	// watchEnds is false for MCP, which has no message for the end of a subscription.
	watchEnds bool
}

const withSessions, sessionless = "2025-11-25", "2026-07-28"

var teamFaces = map[string]func(tm *team, token string) teamFace{
	"Go":           (*team).goClient,
	"browser":      (*team).browser,
	"command line": (*team).commandLine,
	"plain HTTP":   (*team).plainHTTP,
	"MCP on stdio": func(tm *team, token string) teamFace {
		return tm.mcp(&mcp.CommandTransport{Command: tm.command(token, "mcp")}, withSessions)
	},
	"MCP with sessions": func(tm *team, token string) teamFace { return tm.mcp(tm.mcpOverHTTP(token), withSessions) },
	"MCP without them":  func(tm *team, token string) teamFace { return tm.mcp(tm.mcpOverHTTP(token), sessionless) },
}

func teamDialer(origin, token string) surface.Dialer {
	return surfaceapp.Dial(origin, surfaceapp.WithHeader("Authorization", "Bearer "+token))
}

func teamProgram() *cobra.Command {
	dial := teamDialer(os.Getenv("APP_ORIGIN"), os.Getenv("APP_TOKEN"))
	root := surfacecli.Command(surfacecli.Options{Name: "team", Expose: forRed, Endpoint: surfacecli.Fixed("team", dial)})
	root.AddCommand(&cobra.Command{Use: "mcp", RunE: func(cmd *cobra.Command, _ []string) error {
		face, err := surfacemcp.New(surfacemcp.Options{Name: "team", Expose: forRed, ListOnlyAllowed: true})
		if err != nil {
			return err
		}
		return face.ServeStdio(cmd.Context(), surface.NewClient(dial))
	}})
	return root
}

func shown(output []byte, err error) string { return fmt.Sprintf("%s %v", output, err) }

func asText(lines iter.Seq2[[]byte, error]) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for line, err := range lines {
			if !yield(string(line), err) {
				return
			}
		}
	}
}

func keyInput(key string) string { return fmt.Sprintf(`{"key":%q}`, key) }

func (tm *team) goClient(token string) teamFace {
	ctx, client := tm.t.Context(), surface.NewClient(teamDialer(tm.origin, token))
	tm.t.Cleanup(func() { _ = client.Close() })
	withCode := func(output []byte, err error) string {
		if err != nil {
			return string(surface.Classify(err).JSON())
		}
		return string(output)
	}
	return teamFace{
		call: func(verb, input string) string {
			return withCode(client.Call(ctx, "surface/"+strings.Replace(verb, "_", "/", 1), []byte(input)))
		},
		read: func(key string) string {
			value, _, err := client.Read(ctx, memos.Tag("get"), []byte(keyInput(key)))
			return withCode(value, err)
		},
		watch:     asText(client.Stream(ctx, memos.Tag("deltas"), nil)),
		watchEnds: true,
	}
}

func (tm *team) signedIn(cmd *exec.Cmd, token string) *exec.Cmd {
	cmd.Env = append(os.Environ(), "APP_ORIGIN="+tm.origin, "APP_TOKEN="+token)
	return cmd
}

func (tm *team) browser(token string) teamFace {
	b := browser{bundleBrowser(tm.t), socketURL(tm.origin)}
	run := func(args ...string) *exec.Cmd { return tm.signedIn(b.command(tm.t.Context(), args...), token) }
	return teamFace{
		call:      func(verb, input string) string { return shown(answer(run("call", verb, input))) },
		read:      func(key string) string { return shown(answer(run("read", "memos", keyInput(key)))) },
		watch:     asText(lines(run("deltas", "memos"))),
		watchEnds: true,
	}
}

func (tm *team) command(token string, args ...string) *exec.Cmd {
	return tm.signedIn(exec.CommandContext(tm.t.Context(), self(tm.t), append([]string{"team"}, args...)...), token)
}

func (tm *team) commandLine(token string) teamFace {
	return teamFace{
		call:      func(verb, input string) string { return shown(answer(tm.command(token, verb, "--input", input))) },
		read:      func(key string) string { return shown(answer(tm.command(token, "get", "memos", key))) },
		watch:     asText(lines(tm.command(token, "watch", "memos"))),
		watchEnds: true,
	}
}

func (tm *team) send(token, method, path, body, header, value string) (*http.Response, error) {
	r, err := http.NewRequestWithContext(tm.t.Context(), method, tm.origin+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set(header, value)
	return exampletest.Bearer(token).Do(r)
}

// http returns an answer's status and body.
func (tm *team) http(token, method, path, body, header, value string) string {
	response, err := tm.send(token, method, path, body, header, value)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return response.Status + " " + shown(io.ReadAll(response.Body))
}

func (tm *team) plainHTTP(token string) teamFace {
	events := func(yield func(string, error) bool) {
		response, err := tm.send(token, "GET", "/rpc/memos", "", "Accept", "text/event-stream")
		if err != nil {
			yield("", err)
			return
		}
		defer response.Body.Close()
		for scanner := bufio.NewScanner(response.Body); scanner.Scan(); {
			if !yield(scanner.Text(), nil) {
				return
			}
		}
	}
	return teamFace{
		call:      func(verb, input string) string { return tm.http(token, "POST", "/rpc/"+verb, input, "Accept", "*/*") },
		read:      func(key string) string { return tm.http(token, "GET", "/rpc/memos/"+key, "", "Accept", "*/*") },
		watch:     events,
		watchEnds: true,
	}
}

func (tm *team) mcpOverHTTP(token string) mcp.Transport {
	return &mcp.StreamableClientTransport{
		Endpoint: tm.origin + "/mcp", HTTPClient: exampletest.Bearer(token), MaxRetries: -1,
	}
}

// mcpSession tells changed when a subscription is confirmed, and of each update.
func (tm *team) mcpSession(transport mcp.Transport, version string, changed chan<- struct{}) *mcp.ClientSession {
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	client.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			select {
			case changed <- struct{}{}:
			default:
			}
			return next(ctx, method, req)
		}
	})
	session, err := client.Connect(tm.t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	exampletest.Check(tm.t, err)
	tm.t.Cleanup(func() { _ = session.Close() })
	return session
}

func (tm *team) mcp(transport mcp.Transport, version string) teamFace {
	const keys = "surface://collections/memos"
	ctx, changed := tm.t.Context(), make(chan struct{}, 1)
	session := tm.mcpSession(transport, version, changed)
	read := func(uri string) string {
		result, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
		if err != nil {
			return err.Error()
		}
		return result.Contents[0].Text
	}
	watch := func(yield func(string, error) bool) {
		err := session.Subscribe(ctx, &mcp.SubscribeParams{URI: keys})
		for yield(read(keys), err) {
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}
	return teamFace{
		call: func(verb, input string) string {
			return fmt.Sprint(exampletest.CallTool(ctx, session, verb, json.RawMessage(input)))
		},
		read:  func(key string) string { return read(keys + "/" + key) },
		watch: watch,
	}
}
