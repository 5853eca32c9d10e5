// Diagnosis runs small broken projects through odu with their real tools, and
// counts how often the first answer holds the cause and its place. It prints a
// Markdown table. docs/diagnosis.md says which tools it needs on PATH.
//
//	go run ./bench/diagnosis [-rows REGEXP] [-save DIR]
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/odu-ci/odu/bench/internal/site"
	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
)

var save = flag.String("save", "",
	"write each log to this `folder`, as a sample for odu/internal/worker/diagnose/testdata")

func main() {
	site.Main("diagnosis", "run only the projects whose SET/NAME matches this `regexp`", run)
}

func run(ctx context.Context, binary string, wanted *regexp.Regexp) (err error) {
	s, err := site.New(binary)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return err
	}
	s.Env = []string{
		"GOCACHE=" + strings.TrimSpace(string(goCache)), "GOPROXY=off",
		"LANG=C.UTF-8", "NODE_PATH=" + os.Getenv("NODE_PATH"), "DENO_NO_UPDATE_CHECK=1",
		"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")),
		"TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1", "npm_config_update_notifier=false",
	}
	if _, err := s.Run(s.Root, "odu", "web"); err != nil {
		return err
	}
	client := s.Client()
	defer client.Close()

	var errs []error
	fmt.Println("| Set | Logs | Odu's first answer | A plain 4 KiB tail | Missed |\n|---|--:|--:|--:|---|")
	for _, set := range []string{"tuned-tools", "tuned-options", "unseen"} {
		var logs, byTail int
		var missed []string
		for _, p := range projects(set) {
			if !wanted.MatchString(set + "/" + p.name) {
				continue
			}
			failure, log, err := p.fail(ctx, s, client)
			if ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", p.name, err))
				continue
			}
			logs++
			if p.inTail(log) {
				byTail++
			}
			if !p.answeredBy(failure) {
				missed = append(missed, p.name)
				fmt.Fprintf(os.Stderr, "%s: want %q at %s:%d, got %+v and\n%s\n\n",
					p.name, p.cause, p.file, p.line, failure.Tests, failure.Excerpt)
			}
			if *save != "" {
				errs = append(errs, os.WriteFile(filepath.Join(*save, p.name+".txt"), p.sample(s, log), 0o644))
			}
		}
		if logs > 0 {
			share := func(n int) string { return fmt.Sprintf("%d (%.0f%%)", n, 100*float64(n)/float64(logs)) }
			fmt.Printf("| %s | %d | %s | %s | %s |\n",
				set, logs, share(logs-len(missed)), share(byTail), strings.Join(missed, ", "))
		}
	}
	return errors.Join(errs...)
}

// fail runs the project, and gives the first answer's failure and the whole log.
func (p project) fail(ctx context.Context, s *site.Site, client *surface.Client) (api.Failure, string, error) {
	var none api.Failure
	dir, err := s.Repo(p.name, p.files)
	if err != nil {
		return none, "", err
	}
	id, err := s.Run(dir, "odu", "run", "--detach")
	if err != nil {
		return none, "", err
	}
	wait := api.WaitInput{RunID: strings.TrimSpace(id), DeadlineMs: new(int64(600_000))}
	first, err := api.RunWait.Call(ctx, client, wait)
	if err != nil || len(first.Failures) == 0 {
		return none, "", cmp.Or(err, errors.New("it did not fail"))
	}
	page, err := api.LogRead.Call(ctx, client, api.LogInput{Key: first.Failures[0].LogKey, Limit: api.MaxLogPage})
	if err != nil {
		return none, "", err
	}
	// A tool that is missing, or that words things otherwise, is no miss of Odu's.
	log := *page.Text
	if !strings.Contains(ansi.Strip(log)+first.Failures[0].Excerpt, p.cause) {
		err = fmt.Errorf("it did not fail with %q:\n%.1500s", p.cause, log)
	}
	return first.Failures[0], log, err
}

// answeredBy judges the first place that a failure names, since that is where a user goes.
func (p project) answeredBy(f api.Failure) bool {
	first := slices.IndexFunc(f.Tests, func(test api.FailedTest) bool { return test.File != "" })
	if first < 0 || !strings.Contains(f.Excerpt, p.cause) {
		return false
	}
	return f.Tests[first].File == p.file && (p.line == 0 || f.Tests[first].Line == p.line)
}

// inTail is generous: the file's bare name and the line's number may be anywhere.
func (p project) inTail(log string) bool {
	tail := ansi.Strip(log[max(0, len(log)-4096):])
	hasLine := p.line == 0 || regexp.MustCompile(fmt.Sprintf(`\b%d\b`, p.line)).MatchString(tail)
	return hasLine && strings.Contains(tail, p.cause) && strings.Contains(tail, path.Base(p.file))
}
