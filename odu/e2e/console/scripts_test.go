package console_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

// Package script tests each rule and limit in depth, with small limits. These are the real ones.
func TestRulesAndLimits(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.gives("{ a: 1 }", `{"a":1}`)
	s.gives("const x = 5;\nx * 2", "10")
	s.gives("const a = 1\nconst total = a\n+ 2", "")
	s.gives("null", "null")
	s.gives("results.map((r) => String(r.data))", `["null","undefined","10","[object Object]"]`)
	s.fails("await odu.run_list({ limt: 1 })", api.ScriptTypeError, "Did you mean to write 'limit'?")
	s.gives("try { await odu.run_list({ limit: 0 }) } catch (e) { return e.code }", `"bad_input"`)

	// The caller is on the private socket, where it could call these itself.
	for _, verb := range []string{"catalog_prune", "catalog_import", "protect_apply", "script_run"} {
		s.fails("odu."+verb+"({})", api.ScriptTypeError, "does not exist")
		s.fails("(odu as any)."+verb+"({})", api.ScriptThrew, "not a function")
	}

	service := s.Processes("__service")
	s.fails("for (;;);", api.ScriptOverLimit, "computed for more than 3s")
	s.fails("const all = []; for (;;) all.push(new Uint8Array(1e7))", api.ScriptOverLimit, "256 MiB")
	s.fails("for (;;) odu.service.get()", api.ScriptOverLimit, "5000 calls")
	s.fails("'x'.repeat(5 << 20)", api.ScriptOverLimit, "4 MiB")
	if e := s.run("for (let i = 0; i < 99; i++) console.log('x'.repeat(1023))"); len(e.Console) != 16 || !e.ConsoleCut {
		t.Errorf("%d lines were kept, cut %v", len(e.Console), e.ConsoleCut)
	}
	odutest.Refused(s.World, api.BadInput, api.ScriptRun, s.input(strings.Repeat("1", 65537), 0))

	s.Signal(syscall.SIGKILL, "__console-checker")
	s.gives("(await odu.service.get()).identity.pid", fmt.Sprint(service[0].PID))
}

func TestExamples(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	examples := odutest.Call(s.World, api.ScriptHelp, api.ScriptGuideInput{}).Examples
	example := func(title string) string {
		return examples[slices.IndexFunc(examples, func(e api.ScriptExample) bool { return e.Title == title })].Code
	}

	luck := filepath.Join(s.Dir, "luck")
	shaky := s.Justfile(fmt.Sprintf("[metadata('ci')]\nci: steady shaky\nsteady:\n    true\nshaky:\n    test -e %s\n",
		luck))
	red := shaky.Run(api.StartInput{})
	if e := s.run(example("Why did the last red run fail?")); !strings.Contains(string(e.Data), "test -e") {
		t.Errorf("the last failure is %s, %+v", e.Data, e.Error)
	}
	s.Write(luck, "")
	s.Settle(s.Retry(red.RunID).EffectiveRun)
	s.gives(example("Which recipes were flaky this week?"),
		fmt.Sprintf(`[{"recipe":"%s %s","runs":1}]`, filepath.Base(shaky.Dir), odutest.ID("shaky")))

	// One run fails by itself, one loses its coordinator, and one its only host.
	s.Justfile("ci:\n    false\n").Run(api.StartInput{})
	gate := s.Gate("held")
	orphan := s.Justfile("ci:\n    gate held\n").Start(api.StartInput{}).RunID
	gate.Reached(1)
	s.Signal(syscall.SIGKILL, "__coordinator", orphan)
	s.Settle(orphan)
	s.Quiet()
	down := filepath.Join(s.Dir, "down")
	s.Script("reach", fmt.Sprintf(`test -e %s && exit 255; exec "$@"`, down))
	s.Setenv("ODU_LEASE_LOCK", filepath.Join(s.Dir, "lease"))
	s.Hosts(fmt.Sprintf(`{%q: {"host": "far", "exec": ["reach"]}}`, odutest.Platform))
	cut := s.Justfile("ci:\n    gate held\n").Start(api.StartInput{}).RunID
	gate.Reached(2)
	s.Write(down, "")
	s.Signal(syscall.SIGKILL, "__worker")
	lost := s.Settle(cut)

	odutest.Check(t, os.Remove(down))
	gate.Open()
	e := s.run(example("Retry every run that lost its host"))
	var parents []string
	for _, row := range odutest.Call(s.World, api.RunList, api.ListInput{}).Rows {
		if row.ParentRunID != nil && *row.ParentRunID != red.RunID && s.Settle(row.RunID).Passed {
			parents = append(parents, *row.ParentRunID)
		}
	}
	if !slices.Equal(parents, []string{orphan, cut}) {
		t.Errorf("retries passed for %q; the script gave %s, %+v; the cut run had %+v", parents, e.Data, e.Error,
			lost.Failures)
	}
	s.gives(example("Retry every run that lost its host"), "[]")

	manual, err := os.ReadFile(filepath.Join(odutest.Root(), "docs", "console.md"))
	odutest.Check(t, err)
	scripts := []string{example("What are the newest runs?")}
	for _, block := range regexp.MustCompile("(?s)```(ts|sh)\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		if block[1] == "ts" {
			scripts = append(scripts, block[2])
		} else if r := s.Run(s.Command(s.Dir, "sh", "-ec", block[2])); r.Code != 0 {
			t.Errorf("%s: %v", block[2], r)
		}
	}
	for _, code := range scripts {
		if e := s.run(code); e.Status != api.ScriptSucceeded || e.Data == nil {
			t.Errorf("%s: %s, %+v", code, e.Status, e.Error)
		}
	}
}
