package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/odu-ci/odu/bench/internal/report"
	"github.com/odu-ci/odu/odu/api"
)

// A project is the inputs that every command is timed on.
type project struct {
	*bench
	agent agent
	// dir has one finished run, with failures and a long log. seeded has the
	// history, live a run that waits at a gate, and old .ci records to import.
	dir, seeded, live, old string
	sha, run, logKey       string
	liveRun                string
}

type sizes struct{ files, recipes, failures, logBytes, runs, records int }

func (s sizes) String() string {
	return fmt.Sprintf("%d files, %d recipes of which %d fail, a log of %g MB, %d runs of history and %d `.ci` records",
		s.files, s.recipes, s.failures, float64(s.logBytes)/1e6, s.runs, s.records)
}

func (b *bench) project(s sizes) *project {
	b.seed(s.runs)
	justfile := "[metadata('ci')]\nci: loud"
	recipes := fmt.Sprintf("\nloud:\n    @cat %s; exit 1\n", b.testLog(s.logBytes))
	for i := 1; i < s.recipes; i++ {
		justfile += fmt.Sprint(" r", i)
		recipes += fmt.Sprintf("r%d:\n    @seq 200", i)
		if i < s.failures {
			recipes += fmt.Sprintf("; echo '%s:3:1: undefined: offset'; exit 1", source(i))
		}
		recipes += "\n"
	}
	p := &project{bench: b, seeded: filepath.Join(b.Root, "seed")}
	p.dir = b.repo("project", withSources(map[string]string{"justfile": justfile + recipes}, s.files))
	p.sha, p.run = b.head(p.dir), b.start(p.dir)
	b.settle(p.run)
	p.logKey = decode[api.Matches](b.odu(b.Root, "surface", "log_search", "--run-id", p.run, "--pattern", needle, "--json")).Matches[0].Key
	b.sh(p.dir, "git status && sync")

	p.live = b.repo("live", oneRecipe("exec sleep 600"))
	p.old = b.repo("old", oneRecipe("true"))
	for i := range s.records {
		sha := fmt.Sprintf("%07x%033d", i, 0)
		path := filepath.Join(p.old, ".ci", sha[:7], "runs", "1.json")
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, fmt.Appendf(nil, `{"version":1,"repo":null,"sha":%q,"seq":1,"dirty":false,"pipeline":"ci","outcome":"passed",`+
			`"startedAt":%d,"finishedAt":%[2]d,"lanes":[],"nodes":[{"id":"ci@x86_64-linux","name":"ci","status":"ok","exitCode":0,"durationMs":5}]}`,
			sha, time.Now().UnixMilli()), 0o644))
	}
	p.agent = b.stdioAgent(p.dir)
	return p
}

// startLive starts the run that a cancellation ends, and waits until its recipe runs.
func (p *project) startLive() {
	p.liveRun = p.start(p.live)
	client := p.Client()
	defer client.Close()
	for frame, err := range api.Nodes.Watch(p.ctx, client, api.NodesInput{RunID: p.liveRun}) {
		if check(err); frame.Run.Counts.OK == 1 && frame.Run.Counts.Running == 1 {
			return
		}
	}
}

// A command is one row of the table.
type command struct {
	name          string
	before, after func(*project) // not timed
	run           func(*project)
	once          bool // a repeat would find nothing to do
}

// native is a command of the CLI, in the project's folder or with -C in another.
func native(exit int, line string) command {
	return command{name: "`odu " + line + "`", run: func(p *project) {
		args := strings.Fields(line)
		for i, arg := range args {
			args[i] = strings.NewReplacer("RUN", p.run, "KEY", p.logKey, "HISTORY", p.seeded, "RECORDS", p.old, "LIVE", p.live).Replace(arg)
		}
		cmd := p.Command(p.dir, "odu", args...)
		var said strings.Builder
		cmd.Stderr = &said
		err := cmd.Run()
		expect(cmd.ProcessState.ExitCode() == exit, "odu %s: %v, not exit %d: %s", line, err, exit, &said)
	}}
}

// tool is one of the MCP bridge's tools for its own checkout.
func tool(name string, input any) command {
	return command{name: "MCP `" + name + "`", run: func(p *project) { p.agent.call(name, input) }}
}

func (c command) between(before, after func(*project)) command {
	c.before, c.after = before, after
	return c
}

// verb is a verb through the generated CLI and through MCP.
func verb(name, how string, before, after func(*project), input func(*project) any) []command {
	return []command{
		{name: "`odu surface " + name + "`" + how, before: before, after: after,
			run: func(p *project) { p.odu(p.dir, "surface", name, "--json", "--input", encode(input(p))) }},
		{name: "MCP `" + name + "`" + how, before: before, after: after, run: func(p *project) { p.agent.call(name, input(p)) }},
	}
}

func read(name, how string, input func(*project) any) []command {
	return verb(name, how, nil, nil, input)
}

func allCommands() []command {
	// finish waits for the run that was just started in the project.
	finish := func(p *project) {
		p.settle(decode[api.Listing](p.odu(p.dir, "surface", "run_list", "--checkout", p.dir, "--json")).Rows[0].RunID)
	}
	lease, release := native(0, "lease").run, native(0, "release").run
	importing := native(0, "history import -C RECORDS")
	importing.once = true
	all := []command{
		native(0, "version"), native(0, "--help"), native(0, "completion bash"), native(0, "skill"), native(0, "doctor"), native(0, "web"), native(0, "hosts"),
		native(0, "stats"), native(0, "graph"), native(0, "dump"), native(0, "protect --dry-run"),
		native(1, "status"), native(1, "status -o json"), native(1, "status --no-service"), native(1, "wait"), native(1, "attach"),
		native(1, "history show --run RUN"), native(0, "logs loud"), native(0, "logs loud --offset -4096"), native(0, "report"),
		native(0, "runs -C HISTORY"), native(0, "runs -C HISTORY -o json"), native(0, "history list --all"), native(0, "history list --all -o json"),
		native(0, "history prune --dry-run"), native(0, "history prune"), importing,
		native(0, "surface list"), native(0, "surface get service"), native(0, "surface keys runs"),
		native(0, "surface get runs RUN"), native(0, "surface get logTails KEY"),
		native(0, "cancel -C LIVE").between((*project).startLive, nil),
		native(0, "lease").between(nil, release), native(0, "release").between(lease, nil),
		tool("lease", struct{}{}).between(nil, release), tool("release", struct{}{}).between(lease, nil),
		tool("wait_for_settle", struct{}{}), tool("runs", struct{}{}),
		tool("run", map[string]any{"selectors": []string{"r1"}}).between(nil, finish),
		tool("node_rerun", map[string]any{"id": "r1"}).between(nil, finish),
		native(0, "logs --run RUN loud --tail 40"), native(0, "logs --run RUN loud --grep (?i)dead"),
		native(1, "check"), native(1, "check --failed"), native(0, "check r1 --detach").between(nil, finish),
		tool("check", map[string]any{"selectors": []string{"r1"}}).between(nil, finish),
		native(0, "hook install").between(nil, native(0, "hook uninstall").run),
		native(0, "logs loud --tail 1"), // the newest run has no loud
		native(0, "logs --run HEAD r1"), native(0, "run --ref HEAD --detach r1").between(nil, finish),
		native(0, "rerun --run RUN r1").between(nil, finish),
		{name: "MCP `tools/list`", run: func(p *project) { must(p.agent.ListTools(p.ctx, nil)) }},
		{name: "`odu mcp`, start to initialised", run: func(p *project) {
			check(p.stdioAgent(p.dir).Close())
			p.residents--
		}},
	}
	for _, commands := range [][]command{
		read("pipeline_read", "", func(p *project) any { return api.PipelineInput{Checkout: p.dir} }),
		read("pipeline_stats", "", func(p *project) any { return api.StatsInput{Checkout: p.dir} }),
		read("run_read", "", func(p *project) any { return api.ReadInput{RunID: p.run} }),
		read("run_wait", ", finished", func(p *project) any { return api.WaitInput{RunID: p.run} }),
		read("run_list", ", by words", func(*project) any { return api.ListInput{Query: "topic-1 failed"} }),
		read("log_read", ", the end", func(p *project) any { return api.LogInput{Key: p.logKey, Offset: -api.DefaultLogPage} }),
		read("log_read", ", 1 MiB", func(p *project) any { return api.LogInput{Key: p.logKey, Limit: api.MaxLogPage} }),
		read("log_read", ", numbered", func(p *project) any { return api.LogInput{Key: p.logKey, Offset: -100, Number: true} }),
		read("log_search", ", `(?i)dead\\w+`", func(p *project) any { return api.SearchInput{RunID: p.run, Pattern: `(?i)dead\w+`} }),
		read("run_report", "", func(p *project) any { return api.ReportInput{RunID: p.run, Request: newRequest()} }),
		read("venue_probe", "", func(*project) any { return api.ProbeInput{} }),
		verb("run_start", "", nil, finish, func(p *project) any {
			return api.StartInput{Checkout: p.dir, ExpectedSHA: p.sha, Request: newRequest(), Selectors: []string{"r1"}}
		}),
		verb("run_retry", "", nil, finish, func(p *project) any { return api.RetryInput{RunID: p.run, Request: newRequest(), Selector: "r1"} }),
		verb("run_cancel", "", (*project).startLive, nil, func(p *project) any {
			return api.CancelInput{RunID: p.liveRun, Request: newRequest(), Scope: api.CancelScope{Kind: api.CancelRun}}
		}),
	} {
		all = append(all, commands...)
	}
	return all
}

// commands times what has no peer, to find what is slow or grows too fast.
func commands(b *bench) {
	small := sizes{files: 20, recipes: 3, failures: 1, logBytes: 10_000, runs: 10, records: 3}
	large := sizes{files: 8000, recipes: 500, failures: 100, logBytes: 50e6, runs: 10_000, records: 500}
	if b.quick {
		large = sizes{files: 500, recipes: 30, failures: 10, logBytes: 2e6, runs: 300, records: 20}
	}
	check(b.onNewSite(func(other *bench) {
		projects := []*project{b.project(small), other.project(large)}
		fmt.Printf("\n## Every other command\n\nSmall is %v.\nLarge is %v.\nEach cell is a median.\n\n", small, large)
		fmt.Println("| Command | Small | Large |\n|---|--:|--:|")
		for _, c := range allCommands() {
			fmt.Printf("| %s | %s | %s |\n", c.name, projects[0].time(c), projects[1].time(c))
		}
		for _, p := range projects {
			check(p.agent.Close())
		}
	}))
}

func (p *project) time(c command) string {
	var samples []float64
	for start := time.Now(); len(samples) < p.size(7, 1) && time.Since(start) < time.Second && (len(samples) == 0 || !c.once); {
		check(p.ctx.Err())
		if c.before != nil {
			c.before(p)
		}
		samples = append(samples, seconds(func() { c.run(p) }))
		if c.after != nil {
			c.after(p)
		}
		check(p.Quiet(p.residents))
	}
	return report.Seconds.Format(report.Median(samples))
}
