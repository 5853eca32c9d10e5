package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/odu-ci/odu/bench/internal/report"
)

// saveToStart times odu check --watch, from a save to the line that says that its recipe runs.
func saveToStart(b *bench) {
	for _, files := range []int{20, b.size(100_000, 2000)} {
		dir := b.repo(fmt.Sprint("watch", files), withSources(oneRecipe("true"), files))
		b.sh(dir, "git status && sync")
		saves := 0
		save := func() {
			saves++
			check(os.WriteFile(filepath.Join(dir, "edited"), fmt.Append(nil, saves), 0o644))
		}
		plain := b.oduSide(dir, "check")
		plain.before = save
		empty := b.measure(9, plain)[0]

		watch := b.Command(dir, "odu", "check", "--watch")
		lines := bufio.NewScanner(must(watch.StdoutPipe()))
		check(watch.Start())
		await := func(words string) {
			for lines.Scan() {
				if strings.Contains(lines.Text(), words) {
					return
				}
			}
			expect(false, "odu check --watch ended before it said %q", words)
		}
		await("Watching")
		watched := report.Side{Name: "`odu check --watch`, until the recipe starts"}
		for range b.size(9, 1) {
			start := time.Now()
			save()
			await("running   ci@")
			watched.Samples = append(watched.Samples, time.Since(start).Seconds())
			await("Watching")
		}
		check(watch.Process.Signal(os.Interrupt))
		_ = watch.Wait() // it exits 130
		work := fmt.Sprintf("A save among %d files", files)
		b.table.Add(report.Row{Work: work, Unit: report.Seconds, Sides: []report.Side{watched, empty}})
	}
}
