package conformance

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/stdio"
	"github.com/odu-ci/odu/surface/surfacetest"
)

func TestContractEveryFaceSeesWhatAnyFaceDid(t *testing.T) {
	faces := newApp(t, full).faces()
	var records []string
	for _, f := range faces {
		records = append(records, fmt.Sprintf(`{"text":"<%s> \"é\"\n","files":[]}`, f.name))
		out, err := f.call("diary_add", fmt.Sprintf(`{"text":"<%s> \"é\"\n"}`, f.name))
		f.wants(t, records[len(records)-1], out, err)
	}
	for _, f := range faces {
		out, err := f.read("history")
		f.wants(t, "["+strings.Join(records, ",")+"]", out, err)
	}
}

func TestContractTheModeIsKnownBeforeAnyOutput(t *testing.T) {
	a := newApp(t, full)
	for _, mode := range []struct{ args, stdout string }{
		{"get history", "[]\n"},
		{"stdio", stdio.Greeting},
		{"mcp", ""},
		// A mistake is reported before the mode starts, and not where its protocol goes.
		{"stdio --colour", ""},
		{"mcp --colour", ""},
		{"diary_add --colour", ""},
	} {
		var stdout, stderr bytes.Buffer
		cmd := a.command(strings.Fields(mode.args)...)
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		err, mistaken := cmd.Run(), strings.Contains(mode.args, "--colour")
		if stdout.String() != mode.stdout || (err != nil) != mistaken || (stderr.Len() > 0) != mistaken {
			t.Errorf("%s: %v, stdout %q, stderr %q", mode.args, err, &stdout, &stderr)
		}
	}
}

func TestContractProgressIsNotHistory(t *testing.T) {
	a := newApp(t, full)
	listen := func(others int) *surfacetest.Follower[[]byte] {
		f := surfacetest.Follow(t, lines(a.command("get", "progress", "--follow")))
		exampletest.Eventually(t, "the listener", func() bool { return a.progress.Emit(struct{}{}, "hello") > others })
		return f
	}
	early := listen(0)
	_, err := add.Call(t.Context(), a.client, entry{Text: "one"})
	exampletest.Check(t, err)
	early.Until(func(line []byte) bool { return string(line) == `"working on one"` })
	if first := listen(1).Next(); string(first) != `"hello"` {
		t.Errorf("a late listener was told %s", first)
	}
	for _, f := range a.faces() {
		out, err := f.read("history")
		f.wants(t, `[{"text":"one","files":[]}]`, out, err)
	}
}

func TestContractStandardOutputHasOneOwner(t *testing.T) {
	a := newApp(t, full)
	// Either client gives up at the first line that is not its protocol's.
	var mcpErrors, stdioErrors bytes.Buffer
	cmd := a.command("mcp")
	cmd.Stderr = &mcpErrors
	session := exampletest.Connect(t, &mcp.CommandTransport{Command: cmd}, nil)
	_, err := exampletest.CallTool(t.Context(), session, "chatter", struct{}{})
	exampletest.Check(t, errors.Join(err, session.Close()))

	cmd = a.command("stdio")
	cmd.Stderr = &stdioErrors
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	exampletest.Check(t, errors.Join(inErr, outErr, cmd.Start()))
	client := surface.NewClient(func(ctx context.Context) (io.ReadWriteCloser, error) {
		return stdio.AwaitGreeting(ctx, stdio.Pipes(out, in))
	})
	_, err = hang.Call(t.Context(), client, struct{}{})
	exampletest.Check(t, errors.Join(err, client.Close(), cmd.Wait()))

	for _, stderr := range []string{mcpErrors.String(), stdioErrors.String()} {
		exampletest.Contains(t, stderr, "stray print", "stray log", "stray child")
	}
}

func TestContractEveryFaceGetsTheSamePermissionDecision(t *testing.T) {
	a := newApp(t, full)
	a.locked.Store(true)
	for _, f := range a.faces() {
		f.fails(t, "diary_add", `{"text":"x"}`, `"code":"locked"`, "the diary is locked")
		out, err := f.read("history")
		f.wants(t, "[]", out, err)
	}
}

func TestContractShutdownEndsTheOpenCallOfEveryFaceOnce(t *testing.T) {
	a := newApp(t, full)
	faces := a.faces()
	var callers sync.WaitGroup
	for _, f := range faces {
		callers.Go(func() { f.fails(t, "diary_hang", "{}", "stopped before it answered") })
	}
	exampletest.Eventually(t, "every call", func() bool { return len(a.hanging) == len(faces) })
	now, cancel := context.WithCancel(t.Context())
	cancel()
	if a.srv.Shutdown(now) == nil {
		t.Error("Shutdown did not say that it cut calls short")
	}
	if callers.Wait(); len(a.hanging) != len(faces) {
		t.Error("a call was sent again")
	}
}

func TestContractAFaceThatIsLeftOutIsNotLinked(t *testing.T) {
	t.Parallel()
	const websocket, cli, agents = "coder/websocket", "spf13/pflag", "modelcontextprotocol"
	for pkg, absent := range map[string][]string{
		"surface":            {websocket, cli, agents, "net/http\n", "odu/surfacedaemon"},
		"surfaceapp":         {cli, agents, "odu/surfacedaemon"},
		"surfacecli":         {websocket, agents, "net/http\n", "odu/surfacedaemon"},
		"surfacemcp":         {websocket, cli, "odu/surfacedaemon"},
		"surfacedaemon/...":  {websocket, cli, agents, "net/http\n"},
		"examples/fleet-top": {agents, "odu/surfacedaemon"}, // its own test shows that it works
	} {
		linked := exampletest.At(t, "go").Run("list", "-deps", "github.com/odu-ci/odu/"+pkg)
		for _, name := range append(absent, "odu-ci/odu/odu/") {
			if strings.Contains(linked, name) {
				t.Errorf("%s links %s", pkg, name)
			}
		}
	}
}

func TestContractAStalledFaceCostsBoundedMemoryAndLosesNoOrder(t *testing.T) {
	a := newApp(t, full)
	stalled := surfacetest.Follow(t, lines(a.command("get", "pages", "--follow")))
	// The producer must come to rest, having sent the window of 8 MiB and little more. Each chunk
	// costs the window up to 200 bytes beside its items, and how many items share one varies.
	const itemSize, most = len("1000000000000001,"), 10 << 20
	var sent int64
	still := 0
	exampletest.Eventually(t, "the producer to be held up", func() bool {
		if now := a.sent.Load(); now != sent {
			sent, still = now, 0
		}
		still++
		return sent > most/int64(itemSize) || still > 30 && sent > 8<<20/int64(itemSize+200)
	})
	if sent > most/int64(itemSize) {
		t.Fatalf("%d items were sent to a face that does not read", sent)
	}
	_, err := add.Call(t.Context(), a.client, entry{Text: "meanwhile"})
	exampletest.Check(t, err)
	next := int(1e15)
	stalled.Until(func(line []byte) bool {
		next++
		if string(line) != strconv.Itoa(next) {
			t.Fatalf("got %s; want %d", line, next)
		}
		return a.sent.Load() > sent && next > 1e15+50_000
	})
}

func TestContractAForeignErrorHoldsUpNoFace(t *testing.T) {
	a := newApp(t, full)
	for _, f := range a.faces() {
		f.fails(t, "diary_break", "{}", "internal error")
	}
	a.commandLine().fails(t, "break_here", "{}", "exit status 1", "internal error")
	a.mcpFace("MCP", &mcp.CommandTransport{Command: a.command("mcp")}).fails(t, "break_here", "{}", "internal error")
}

// files are named against their content, and given in an order that sorting would change.
func files(t *testing.T) (flags []string, upload, manifests string) {
	var uploads, described []string
	for _, f := range []struct{ name, data, kind, mediaType string }{
		{"z.png", "%PDF-1.7 private words", "document", "application/pdf"},
		{"a.pdf", "\xff\xd8\xff private words", "image", "image/jpeg"},
		{"m.jpg", "\x89PNG\r\n\x1a\n private words", "image", "image/png"},
	} {
		path := filepath.Join(t.TempDir(), f.name)
		exampletest.Check(t, os.WriteFile(path, []byte(f.data), 0o600))
		flags = append(flags, "--files", path)
		uploads = append(
			uploads,
			fmt.Sprintf(`{"name":%q,"data":%q}`, path, base64.StdEncoding.EncodeToString([]byte(f.data))),
		)
		described = append(described, fmt.Sprintf(`{"name":%q,"kind":%q,"mediaType":%q,"size":%d,"digest":"sha256:%x"}`,
			f.name, f.kind, f.mediaType, len(f.data), sha256.Sum256([]byte(f.data))))
	}
	return append(
			[]string{"diary_add", "--text", "x"},
			flags...), `{"text":"x","files":[` + strings.Join(
			uploads,
			",",
		) + "]}",
		`{"text":"x","files":[` + strings.Join(
			described,
			",",
		) + "]}"
}

func TestContractAPathAndAnUploadGiveTheSameAttachments(t *testing.T) {
	a := newApp(t, full)
	args, upload, want := files(t)
	out, err := answer(a.command(args...))
	a.commandLine().wants(t, want, out, err)
	for _, f := range a.faces() {
		out, err := f.call("diary_add", upload)
		f.wants(t, want, out, err)
	}
}

func TestContractAFaceWithoutTheCapabilityRefusesAttachments(t *testing.T) {
	a := newApp(t, textOnly)
	offer, err := surface.Capabilities.Call(t.Context(), a.client, surface.Empty{})
	if err != nil || offer.Attachments != nil {
		t.Errorf("the offer is %+v, %v", offer, err)
	}
	_, upload, _ := files(t)
	for _, f := range a.faces() {
		f.fails(t, "diary_add", upload, surface.CodeNoAttachments)
	}
	if kept := a.history.Get(); kept != nil {
		t.Errorf("the text was taken without its files: %v", kept)
	}
}

func TestContractHistoryShowsManifestsAndNeverBytesOrPaths(t *testing.T) {
	a := newApp(t, full)
	args, _, want := files(t)
	_, err := answer(a.command(args...))
	exampletest.Check(t, err)
	for _, f := range a.faces() {
		out, err := f.read("history")
		f.wants(t, "["+want+"]", out, err)
	}
}
