// Reuse measures odu:cache on a monorepo beside Turborepo, Vite Task and plain just, and prints
// a Markdown table. It needs Linux, git, just, Go, Node.js 22 or later, and npm's registry.
//
//	go run ./bench/reuse [-quick] [-rows REGEXP] [-sides REGEXP] [-changes N] [-v]
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/odu-ci/odu/bench/internal/report"
	"github.com/odu-ci/odu/bench/internal/site"
)

var groups = []struct {
	name    string
	measure func(*bench) error
}{
	{"day", (*bench).day},
	{"reused", (*bench).allReused},
	{"outputs", (*bench).manyOutputs},
	{"watched", (*bench).watched},
	{"paths", (*bench).manyPaths},
}

type bench struct {
	ctx            context.Context
	site           *site.Site
	table          func() report.Table // prints its heading on first use
	quick, verbose bool
	changes        int
	sides          *regexp.Regexp
	locks          []string
}

func main() {
	b := &bench{sides: regexp.MustCompile("")}
	flag.BoolVar(&b.quick, "quick", false, "take few samples, and a day of one change, to see that everything runs")
	flag.BoolVar(&b.verbose, "v", false, "print what each check of the day prints")
	flag.IntVar(&b.changes, "changes", 10, "how many changes the day has")
	flag.TextVar(b.sides, "sides", b.sides, "compare the day only with the sides that match this `regexp`")
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
	}
	site.Main("reuse", "measure only the groups that match this `regexp`: "+strings.Join(names, ", "), b.measure)
}

func (b *bench) measure(ctx context.Context, binary string, rows *regexp.Regexp) (err error) {
	b.ctx = ctx
	if b.quick {
		b.changes = 1
	}
	if b.site, err = site.New(binary); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.site.Close()) }()
	if err := b.shareTools(binary); err != nil {
		return err
	}
	b.table = sync.OnceValue(func() report.Table { return report.NewTable(os.Stdout, "What reuse costs") })
	for _, g := range groups {
		if rows.MatchString(g.name) {
			if err := g.measure(b); err != nil {
				return fmt.Errorf("%s: %w", g.name, err)
			}
		}
	}
	return nil
}

// shareTools gives the site the peers' commands, Go's compiled packages, and the user's way to npm's registry.
func (b *bench) shareTools(binary string) error {
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return err
	}
	path := []string{filepath.Dir(binary), filepath.Join(b.site.Root, "peers/node_modules/.bin"), os.Getenv("PATH")}
	b.site.Env = []string{
		"PATH=" + strings.Join(path, ":"), "GOCACHE=" + strings.TrimSpace(string(goCache)), "GOTOOLCHAIN=local",
		"CI=true", "DO_NOT_TRACK=1", "TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1",
	}
	for _, name := range []string{"NODE_EXTRA_CA_CERTS", "npm_config_registry", "HTTPS_PROXY", "https_proxy"} {
		if value := os.Getenv(name); value != "" {
			b.site.Env = append(b.site.Env, name+"="+value)
		}
	}
	return nil
}

func (b *bench) shell(dir, command string) (string, error) {
	if err := b.ctx.Err(); err != nil {
		return "", err
	}
	return b.site.Run(dir, "sh", "-c", command)
}

func (b *bench) rounds(full int) int {
	if b.quick {
		return 2
	}
	return full
}

func toJSON(value any) string {
	text, _ := json.MarshalIndent(value, "", "  ") // it is maps, lists and strings
	return string(text) + "\n"
}
