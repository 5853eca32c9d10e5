package surfacecli_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli"
)

var answers = map[string]string{
	`proc_kill 4321 --signal KILL`:   `{"pid":4321,"signal":"KILL"}`,
	`proc_kill --pid 010`:            `{"pid":10,"signal":"TERM"}`,
	`proc_kill --input {"pid":7}`:    `{"pid":7,"signal":"TERM"}`,
	`proc_kill --input - --json`:     `{"pid":9,"signal":"TERM"}`,
	`top`:                            `init is busiest`,
	`top --json`:                     `{"pid":1,"command":"init"}`,
	`square -- -3`:                   `9`,
	`get load`:                       `0.5`,
	`get processes 1`:                `{"pid":1,"command":"init"}`,
	`get processes 4321`:             `{"member":"processes","key":"4321","present":false,"why":"absent"}`,
	`keys processes --json`:          `["1"]`,
	`get count {"to":3}`:             `1`,
	`get count 3 -f`:                 "1\n2\n3",
	`control get load`:               `42`,
	`control crash`:                  `null`,
	`echo --expected-sha 007`:        `{"expectedSha":"007","limit":null}`,
	`echo --expectedSha null`:        `{"expectedSha":"null","limit":null}`,
	`echo --ratio .5 --offset -8`:    `{"ratio":0.5,"offset":-8,"limit":null}`,
	`echo --offset 9007199254740993`: `{"offset":9007199254740993,"limit":null}`,
	`echo --post --no-dry-run`:       `{"post":true,"dryRun":false,"limit":null}`,
	`echo --no-post --no-dryRun`:     `{"noPost":true,"dryRun":false,"limit":null}`,
	`echo --tags a,b c d`:            `{"tags":["a,b","c","d"],"limit":null}`,
	`echo --env a=b=c --env d=`:      `{"env":{"a":"b=c","d":""},"limit":null}`,
	`echo --limit 3 --any [1]`:       `{"limit":3,"any":[1]}`,
	`echo --limit null --any word`:   `{"limit":null,"any":"word"}`,
	`echo --field-input x`:           `{"limit":null,"input":"x"}`,

	`echo --scope {"pid":2,"command":"sh"}`: `{"limit":null,"scope":{"pid":2,"command":"sh"}}`,
}

var mistakes = map[string]string{
	`proc_kil 1`:                     `did you mean "proc_kill"?`,
	`proc_kill`:                      `missing PID`,
	`proc_kill 0`:                    `pid`,
	`proc_kill one`:                  `expected a whole number`,
	`proc_kill 2 3`:                  `unexpected argument "3"`,
	`proc_kill 2 --pid 3`:            `both as an argument and as --pid`,
	`proc_kill 2 --signal HUP`:       `signal`,
	`proc_kill 2 --singal TERM`:      `did you mean "--signal"?`,
	`proc_kill 2 --input {"pid":2}`:  `cannot be mixed`,
	`proc_kill --input {"pid":`:      `JSON`,
	`echo --input {"colour":1}`:      `colour`,
	`echo --ratio NaN`:               `expected a number`,
	`echo --env a`:                   `KEY=VALUE`,
	`echo --scope run`:               `expected a JSON object`,
	"echo --expectedSha \xff":        `UTF-8`,
	`square`:                         `missing VALUE`,
	`attach --files /no/such/file`:   `no such file`,
	`get laod`:                       `did you mean "load"?`,
	`get load 1`:                     `takes no key`,
	`get processes`:                  `needs its KEY`,
	`get count many`:                 `to`,
	`get exits`:                      `add --follow`,
	`keys silent`:                    `no collection with keys`,
	`control keys processes`:         `unknown command "keys"`,
	`get count 1,"unknown":2 --json`: `to`,
}

func TestAnswersGoToStdoutWithExitZero(t *testing.T) {
	a := newApp()
	for line, want := range answers {
		code, stdout, stderr := a.run(t.Context(), "\ufeff{\r\n\"pid\": 9\r\n}\r\n", strings.Fields(line)...)
		if code != 0 || stdout != want+"\n" || stderr != "" {
			t.Errorf("%s: exit %d, stdout %q, stderr %q; want %s", line, code, stdout, stderr, want)
		}
	}
}

func TestBadUsageIsExitTwoAndDialsNothing(t *testing.T) {
	a := newApp()
	for line, want := range mistakes {
		code, stdout, stderr := a.run(t.Context(), "", strings.Split(line, " ")...)
		explained := strings.HasPrefix(stderr, "example: ") && strings.Contains(stderr, want)
		if code != 2 || stdout != "" || !explained || a.dials != 0 {
			t.Errorf("%s: exit %d, %d dials, stdout %q, stderr %q; want %s", line, code, a.dials, stdout, stderr, want)
		}
	}
	code, _, stderr := a.run(t.Context(), strings.Repeat(" ", surface.MaxFrame+1), "echo", "--input", "-")
	if code != 2 || !strings.Contains(stderr, "16 MiB") {
		t.Errorf("an oversized input: exit %d, %s", code, stderr)
	}
}

func TestRefusalsAndFaultsAreOneLineOfJSONOnStderr(t *testing.T) {
	for line, want := range map[string]string{"proc_kill 1": "protected", "crash": surface.CodeInternal} {
		code, stdout, stderr := newApp().run(t.Context(), "", strings.Fields(line)...)
		var refusal struct{ Code string }
		err := json.Unmarshal([]byte(stderr), &refusal)
		oneLine := err == nil && strings.Count(stderr, "\n") == 1
		if code != 1 || stdout != "" || !oneLine || refusal.Code != want || strings.Contains(stderr, "hunter2") {
			t.Errorf("%s: exit %d, stdout %q, stderr %q", line, code, stdout, stderr)
		}
	}
}

func TestNoAnswerIsExitThreeAndNeverAbsence(t *testing.T) {
	a := newApp()
	a.opts.ReadTimeout = 20 * time.Millisecond
	check := func(want string, args ...string) {
		t.Helper()
		code, stdout, stderr := a.run(t.Context(), "", args...)
		if code != 3 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%v: exit %d, stdout %q, stderr %q; want %q", args, code, stdout, stderr, want)
		}
	}
	check("the test server: reading silent 7 within 20ms", "get", "silent", "7")
	socket := filepath.Join(t.TempDir(), "s")
	a.opts.Endpoint = surfacecli.Fixed(socket, surface.DialUnix(socket))
	check("no answer from "+socket, "get", "processes", "7")
	check("no answer from "+socket, "top")
	a.opts.Endpoint = func(context.Context, *cobra.Command) (surfacecli.Endpoint, error) {
		return surfacecli.Endpoint{}, errors.New("set $SOCKET")
	}
	check("no endpoint: set $SOCKET", "square", "2")
}

func TestListHelpAndCompletionDialNothing(t *testing.T) {
	a := newApp()
	for line, wants := range map[string][]string{
		"list": {"proc_kill", "verb, read-only", "control load"},
		"list --json": {
			`{"name":"top","source":"handwritten","mutates":false`, `{"name":"count","kind":"stream"`, `"minimum":1`,
		},
		"proc_kill -h": {"example proc_kill PID [flags]", "--signal string", "(TERM, KILL)", "(default TERM)", "(required)",
			"Examples:\n  example proc_kill PID"},
		"get --help":                     {"example get processes KEY", "example get exits --follow"},
		"__complete proc_kill --signal ": {"TERM\nKILL\n:4\n"},
		"__complete watch ":              {"processes\tProcesses by pid.\n"},
	} {
		code, stdout, _ := a.run(t.Context(), "", strings.Split(line, " ")...)
		for _, want := range wants {
			if code != 0 || !strings.Contains(stdout, want) || a.dials != 0 {
				t.Errorf("%s: exit %d, %d dials; want %q in:\n%s", line, code, a.dials, want, stdout)
			}
		}
	}
}

func TestNoStreamingLeavesOutWatchAndFollow(t *testing.T) {
	a := newApp()
	a.opts.NoStreaming = true
	for line, want := range map[string]int{
		"watch processes": 2, "get load --follow": 2, "keys processes -f": 2, "get exits": 2, "get load": 0,
	} {
		if code, _, stderr := a.run(t.Context(), "", strings.Fields(line)...); code != want {
			t.Errorf("%s: exit %d, want %d: %s", line, code, want, stderr)
		}
	}
}

func TestViaReplacesAProceduresCall(t *testing.T) {
	a := newApp()
	a.opts.Verbs = append(a.opts.Verbs, square.Via(func(ctx context.Context, c *surface.Client, n int) (int, error) {
		return square.Call(ctx, c, n+1)
	}))
	if code, stdout, stderr := a.run(t.Context(), "", "square", "2"); code != 0 || stdout != "9\n" {
		t.Errorf("exit %d, stdout %q, stderr %q", code, stdout, stderr)
	}
}

func TestAttachmentsAreReadFromPathsInOrder(t *testing.T) {
	dir := t.TempDir()
	args := []string{"attach"}
	var want []string
	for _, f := range []struct{ name, data, kind, mediaType string }{
		{"b.txt", "%PDF-1.7", "document", "application/pdf"}, {"a.png", "\x89PNG\r\n\x1a\n", "image", "image/png"},
	} {
		if err := os.WriteFile(filepath.Join(dir, f.name), []byte(f.data), 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, "--files", filepath.Join(dir, f.name))
		want = append(want, fmt.Sprintf(`{"name":%q,"kind":%q,"mediaType":%q,"size":8,"digest":"sha256:%x"}`,
			f.name, f.kind, f.mediaType, sha256.Sum256([]byte(f.data))))
	}
	if _, stdout, stderr := newApp().run(t.Context(), "", args...); stdout != "["+strings.Join(want, ",")+"]\n" {
		t.Errorf("stdout %s, stderr %s", stdout, stderr)
	}
}

func TestWrongOptionsFailAtBuild(t *testing.T) {
	verb := func(name string) *surface.Verb {
		return surface.NewVerb(name, "", func(context.Context, *surface.Client, struct{}) (int, error) { return 0, nil })
	}
	for want, spoil := range map[string]func(*surfacecli.Options){
		`"get"`:       func(o *surfacecli.Options) { o.Verbs = append(o.Verbs, verb("get")) },
		`"control"`:   func(o *surfacecli.Options) { o.Verbs = append(o.Verbs, verb("control")) },
		`"proc_kill"`: func(o *surfacecli.Options) { o.Verbs = append(o.Verbs, verb("proc_kill")) },
		`"nothing"`:   func(o *surfacecli.Options) { o.Annotate["nothing"] = surfacecli.Annotation{} },
		`"colour"`: func(o *surfacecli.Options) {
			o.Annotate["echo"] = surfacecli.Annotation{Positional: []string{"colour"}}
		},
	} {
		opts := newApp().opts
		spoil(&opts)
		err := surfacecli.Mount(&cobra.Command{Use: "app"}, opts)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that names %s", err, want)
		}
	}
}

// Whatever the parser lets through, the server accepts; whatever it refuses is never sent.
func FuzzFlags(f *testing.F) {
	for _, lines := range []map[string]string{answers, mistakes} {
		for line := range lines {
			if rest, ok := strings.CutPrefix(line, "echo "); ok {
				f.Add(rest)
			}
		}
	}
	a := newApp()
	f.Fuzz(func(t *testing.T, line string) {
		a.dials = 0
		code, stdout, stderr := a.run(t.Context(), "{}", append([]string{"echo"}, strings.Split(line, " ")...)...)
		switch {
		case code == 2 && a.dials == 0 && stdout == "" && stderr != "":
		case code == 0 && a.dials == 1 && json.Valid([]byte(stdout)):
		case code == 0 && a.dials == 0 && strings.Contains(stdout, "Usage:"):
		default:
			t.Errorf("exit %d, %d dials, stdout %q, stderr %q", code, a.dials, stdout, stderr)
		}
	})
}
