package script_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/odu-ci/odu/odu/internal/face/console/script"
	"github.com/odu-ci/odu/surface"
)

type Sum struct {
	A int `json:"a" jsonschema:"minimum=0"`
	B int `json:"b"`
}

// The engine is tested on a surface that is not Odu's.
var (
	shop   = surface.New("shop", "1.0")
	add    = surface.NewProcedure[Sum, int](shop, "till.add", "Add.")
	hang   = surface.NewProcedure[struct{}, struct{}](shop, "till.hang", "Never answer.")
	empty  = surface.NewProcedure[struct{}, struct{}](shop, "till.empty", "Not exposed.")
	open   = surface.NewCell[bool](shop, "open", "Whether it is open.")
	prices = surface.NewCollection[float64](shop, "prices", "Prices by item.")
	count  = surface.NewStream[Sum, int](shop, "count", "From a on.")
	public = surface.Expose(add, hang, open, prices, count)

	engine         *script.Engine
	client         *surface.Client
	added, emptied atomic.Int64
	hanging        = make(chan struct{}, 1)
)

func TestMain(m *testing.M) {
	// The children are built apart, since the race detector slows QuickJS down some fifty times.
	dir, err := os.MkdirTemp("", "script-test-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	child := filepath.Join(dir, "child")
	if said, err := exec.Command("go", "build", "-o", child, "./testdata/child").CombinedOutput(); err != nil {
		log.Panicf("%v: %s", err, said)
	}

	srv := surface.NewServer(shop)
	add.Serve(srv, func(_ context.Context, in Sum) (int, error) { added.Add(1); return in.A + in.B, nil })
	empty.Serve(srv, func(context.Context, struct{}) (struct{}, error) { emptied.Add(1); return struct{}{}, nil })
	hang.Serve(srv, func(ctx context.Context, _ struct{}) (struct{}, error) {
		hanging <- struct{}{}
		<-ctx.Done()
		return struct{}{}, ctx.Err()
	})
	open.Serve(srv, true)
	prices.Serve(srv).Put("tea", 2.5)
	count.Serve(srv, func(_ context.Context, in Sum, send func(int) error) error { return send(in.A) })
	client = srv.Client(public, surface.Caller{})

	self := func(role string) func() *exec.Cmd {
		return func() *exec.Cmd {
			cmd := exec.Command(child, role)
			cmd.Stderr = os.Stderr
			return cmd
		}
	}
	engine = script.New(script.Config{Global: "shop", Expose: public, Checker: self("checker"), Runner: self("runner")})
	defer engine.Close()
	m.Run()
}

type outcome struct {
	script.Outcome
	Console []string
}

func run(t *testing.T, code string, change ...func(*script.Script)) (outcome, error) {
	t.Helper()
	return runUntil(t.Context(), code, change...)
}

func runUntil(ctx context.Context, code string, change ...func(*script.Script)) (out outcome, err error) {
	s := script.Script{Code: code, Client: client, Limits: script.DefaultLimits}
	s.Print = func(line string) { out.Console = append(out.Console, line) }
	for _, apply := range change {
		apply(&s)
	}
	out.Outcome, err = engine.Run(ctx, s)
	return out, err
}

func gives(t *testing.T, cases map[string]string, change ...func(*script.Script)) {
	t.Helper()
	for code, want := range cases {
		if out, err := run(t, code, change...); err != nil || string(out.JSON) != want {
			t.Errorf("%q gave %s, %v; want %s", code, out.JSON, err, want)
		}
	}
}

func fails(t *testing.T, code string, kind script.Kind, message string, change ...func(*script.Script)) script.Failure {
	t.Helper()
	out, err := run(t, code, change...)
	failure, ok := errors.AsType[*script.Failure](err)
	if !ok || failure.Kind != kind || !strings.Contains(failure.Message, message) {
		t.Errorf("%.80q gave %.80s, %#v; want a failure of kind %s with %q", code, out.JSON, err, kind, message)
		return script.Failure{}
	}
	return *failure
}

func TestTheTrailingExpressionIsTheResult(t *testing.T) {
	gives(t, map[string]string{
		"1 + 1":                                                "2",
		"{ a: 1 }":                                             `{"a":1}`,
		"// why\n{ a: 1, b: await 2 };":                        `{"a":1,"b":2}`,
		"{ a: 1 }; // why":                                     `{"a":1}`,
		"new Map([[[1], 2], [[3], 4]])":                        "[[[1],2],[[3],4]]",
		"new Map<any, 2>([[1, 2], ['1', 2]])":                  `[[1,2],["1",2]]`,
		"{ const a = 1 }\n2":                                   "2",
		"const x = 5;\nx * 2 // doubled":                       "10",
		"const x: number = 5; x as unknown;;":                  "5",
		"const a = 1\nconst total = a\n+ 2":                    "",
		"const a = 1\na\n+ 2":                                  "3",
		"[1, 2]\n  .map((n) => n * 2)":                         "[2,4]",
		"if (Date.now() > 0) return 'a'\n'b'":                  `"a"`,
		"if (Date.now() > 0) 1":                                "",
		"const s = '😀'; `${s}\n`":                              `"😀\n"`,
		"enum E { A = 3 }\nE.A":                                "3",
		"undefined":                                            "",
		"null":                                                 "null",
		"Promise.resolve(7)":                                   "7",
		"[new Map([['a', 1n]]), new Set([0 / 0])]":             `[{"a":"1"},["NaN"]]`,
		"'😀'.slice(1)":                                         `"�"`,
		"const n = {}; n['a'] = 1; const l = []; l.push(n); l": `[{"a":1}]`,
	})
}

func TestScriptsCallVerbsAndReaders(t *testing.T) {
	gives(t, map[string]string{
		"await shop.till_add({ a: 1, b: 2 })": "3",
		"[await shop.open.get(), await shop.prices.keys(), await shop.prices.get('tea'), await shop.count.get({ a: 4, b: 0 })]": `[true,["tea"],2.5,4]`,
		"await shop.prices.get('gold')": "",
		"(await Promise.all(Array.from({ length: 200 }, (_, a) => shop.till_add({ a, b: 0 })))).reduce((a, b) => a + b)": "19900",
		"try { await shop.till_add({ a: -1, b: 0 }) } catch (e) { return e.code }":                                       `"bad_input"`,
	})
	if f := fails(t, "1\nawait shop.till_add({ a: -1, b: 0 })", script.Threw, "a"); f.Code != surface.CodeBadInput || f.Line != 2 {
		t.Errorf("an uncaught refusal is %+v", f)
	}
	if f := fails(t, "type T = {\n}\nthrow new RangeError('no')", script.Threw, "RangeError: no"); f.Line != 3 {
		t.Errorf("thrown on line %d, want 3", f.Line)
	}
	fails(t, "await new Promise(() => {})", script.Threw, "nothing can settle")
	fails(t, "const a: any = {}; a.a = a; a", script.Threw, "circular")
}

func TestAnErrorHasItsOwnLine(t *testing.T) {
	for code, message := range map[string]string{
		"const x: any = undefined\n\nconst { a } = x\na":                         "convert to object",
		"const x: any = undefined\nif (!x) {\n  const [a] = x\n}":                "iterator",
		"const text = '\\n{a'\n\nJSON.parse(text)":                               "SyntaxError",
		"enum E { A,\nB }; class C { constructor(public a = 1) {} }\nBigInt(.5)": "RangeError",
		"1\n\nthrow null":                     "threw null",
		"enum E { A }\n\nthrow{ plain: E.A }": `{"plain":0}`,
	} {
		if f := fails(t, code, script.Threw, message); f.Line != 3 {
			t.Errorf("%q failed on line %d, want 3", code, f.Line)
		}
	}
	fails(t, "earlier + 1", script.TypeError, "only its result carries over")
}

func TestACallThatNobodyAwaitsIsStillMade(t *testing.T) {
	before := added.Load()
	out, err := run(t, "[1, -1].forEach(async (a) => { await shop.till_add({ a: 0, b: 0 }); await shop.till_add({ a, b: 0 }) })")
	if made := added.Load() - before; err != nil || made != 3 || len(out.Console) != 1 {
		t.Errorf("%d calls were made, and it printed %q; %v", made, out.Console, err)
	}
}

func TestATypeErrorRunsNothing(t *testing.T) {
	before := added.Load()
	f := fails(t, "await shop.till_add({ a: 1, b: 2 })\n  shop.till_ad", script.TypeError, "Did you mean 'till_add'?")
	if len(f.Diagnostics) != 1 || f.Diagnostics[0].Line != 2 || f.Diagnostics[0].Column != 8 || added.Load() != before {
		t.Errorf("got %+v after %d calls", f, added.Load()-before)
	}
	if f := fails(t, "nope", script.TypeError, "nope"); len(f.Diagnostics) != 1 || f.Diagnostics[0].Column != 1 {
		t.Errorf("got %+v", f)
	}
	fails(t, "const = 1", script.TypeError, "expected")
	fails(t, "}); (() => {", script.TypeError, "closes nothing")
}

func TestScriptsReachNothingElse(t *testing.T) {
	fails(t, "shop.till_empty()", script.TypeError, "does not exist")
	fails(t, "(shop as any).till_empty()", script.Threw, "not a function")
	fails(t, "import fs from 'fs'", script.TypeError, "cannot import")
	fails(t, "const name = 'o' + 's'; await import(name)", script.Threw, "could not load module")
	gives(t, map[string]string{
		"['fetch', 'require', 'process', 'std', 'os', 'send', 'setTimeout', 'print'].filter((name) => name in globalThis)": "[]",
	})
	if emptied.Load() != 0 {
		t.Error("an unexposed member was called")
	}
}

func TestEarlierResultsAreTyped(t *testing.T) {
	first, err := run(t, "[{ id: 'a', n: 1 }, { id: 'b', n: null, 'odd key': [] }]")
	if err != nil {
		t.Fatal(err)
	}
	earlier := func(s *script.Script) {
		s.Results = []script.Result{{Offset: 9, JSON: string(first.JSON), Type: first.Type},
			{Offset: 4, Large: true, Type: "string"}}
		s.Load = func(offset int) ([]byte, error) { return fmt.Appendf(nil, `"#%d"`, offset), nil }
	}
	gives(t, map[string]string{
		"results[0].data.map((row) => row.id.toUpperCase())":            `["A","B"]`,
		"[results.length, (await results.byOffset(9).load())[0].n]":     "[2,1]",
		"(await results[1].load()).length + results.byOffset(4).offset": "6",
	}, earlier)
	fails(t, "results[0].data[0].idd", script.TypeError, "idd", earlier)
	fails(t, "results.byOffset(9).data[0].n.toFixed()", script.TypeError, "null", earlier)
	fails(t, "results[1].data", script.Threw, "load()", earlier)
	fails(t, "results.byOffset(3)", script.Threw, "#9, #4", earlier)
}

func TestLimits(t *testing.T) {
	cpu := func(s *script.Script) { s.Limits.CPU = 150 * time.Millisecond }
	fails(t, "for (;;) try { for (;;); } catch {}", script.OverLimit, "computed", cpu)
	fails(t, "for (;;) await 0", script.OverLimit, "computed", cpu)

	memory := func(s *script.Script) { s.Limits.Memory = 8 << 20 }
	for _, code := range []string{
		"const all = []; for (;;) all.push('x'.repeat(1e5))",
		"let list: any; for (;;) list = { list }",
		"const all = (globalThis as any).all = []; for (;;) (all as any).push({})",
	} {
		fails(t, code, script.OverLimit, "8 MiB of memory", memory)
	}
	fails(t, "const f = (): number => f() + 1; f()", script.Threw, "stack overflow")
	calls := func(s *script.Script) { s.Limits.Calls = 50 }
	fails(t, "for (;;) await shop.till_add({ a: 1, b: 1 })", script.OverLimit, "50 calls", calls)
	fails(t, "for (;;) shop.till_add({ a: 1, b: 1 })", script.OverLimit, "50 calls", calls)
	fails(t, "'x'.repeat(2000)", script.OverLimit, "1 KiB", func(s *script.Script) { s.Limits.Result = 1024 })
	fails(t, "let a: any = []; for (let i = 0; i < 70; i++) a = [a]; a", script.OverLimit, "nests")

	out, err := run(t, "console.log('a', { b: 1 }, undefined); for (let i = 0; i < 9; i++) console.log('ééé'); 1",
		func(s *script.Script) { s.Limits.Console = 31 })
	if got := strings.Join(out.Console, "|"); err != nil || got != `a {"b":1} undefined|ééé|é` || !out.ConsoleCut {
		t.Errorf("printed %q, cut %v; %v", got, out.ConsoleCut, err)
	}

	fails(t, "await shop.till_hang()", script.OverLimit, "took more than", func(s *script.Script) { s.Limits.Time = 300 * time.Millisecond })
	select {
	case <-hanging:
	default:
	}
	fails(t, strings.Repeat("[", 30000), script.OverLimit, "type check")
	gives(t, map[string]string{"1": "1"})
}

func TestCancellingEndsAScriptWithItsCause(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("enough")
	go func() { <-hanging; cancel(cause) }()
	out, err := runUntil(ctx, "console.log('so far'); await shop.till_hang()")
	if !errors.Is(err, cause) || len(out.Console) != 1 {
		t.Errorf("got %+v, %v", out, err)
	}
}

func BenchmarkWarmScript(b *testing.B) {
	s := script.Script{Code: "await shop.till_add({ a: 1, b: 2 })", Client: client, Limits: script.DefaultLimits}
	engine.Warm(b.Context())
	for b.Loop() {
		if _, err := engine.Run(b.Context(), s); err != nil {
			b.Fatal(err)
		}
	}
}
