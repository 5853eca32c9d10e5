package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// graph is one pipeline of n recipes for just and for go-task, side by side or
// each after the one before. The file "names" lists the recipes in order.
func graph(n int, chained bool) map[string]string {
	var names []string
	var recipes, tasks strings.Builder
	for i := range n {
		name, needs := fmt.Sprintf("r%d", i), ""
		if chained && i > 0 {
			needs = names[i-1]
		}
		names = append(names, name)
		fmt.Fprintf(&recipes, "%s: %s\n    @true\n", name, needs)
		fmt.Fprintf(&tasks, "  %s: {deps: [%s], cmds: ['true']}\n", name, needs)
	}
	roots := names
	if chained {
		roots = names[n-1:]
	}
	return map[string]string{
		"justfile":     "[metadata('ci'), parallel]\nci: " + strings.Join(roots, " ") + "\n" + recipes.String(),
		"Taskfile.yml": taskfile + "  ci: {deps: [" + strings.Join(roots, ", ") + "]}\n" + tasks.String(),
		"names":        strings.Join(names, "\n") + "\n",
	}
}

const taskfile = "version: '3'\nsilent: true\ntasks:\n"

// oneRecipe is a pipeline of one command.
func oneRecipe(command string) map[string]string {
	return map[string]string{
		"justfile":     "[metadata('ci')]\nci:\n    @" + command + "\n",
		"Taskfile.yml": taskfile + fmt.Sprintf("  ci: {cmds: [%q]}\n", command),
	}
}

// withSources adds n files of 1 to 15 KB, 20 to a folder.
func withSources(files map[string]string, n int) map[string]string {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range n {
		var text strings.Builder
		for size := 1000 + random.IntN(14_000); text.Len() < size; {
			fmt.Fprintf(&text, "func step%x(value int) int { return value*%d + offset }\n", random.Uint32(), random.IntN(1000))
		}
		files[source(i)] = text.String()
	}
	return files
}

func source(i int) string { return fmt.Sprintf("src/area%d/part%d/file%d.go", i/300, i/20, i) }

// needle is in the last line of a testLog, and in no other.
const needle = "deadlock"

// testLog writes a file of about this many bytes, of lines like a test runner's.
func (b *bench) testLog(bytes int) string {
	path := filepath.Join(b.Root, fmt.Sprintf("output-%d", bytes))
	file := must(os.Create(path))
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(2, 2))
	words := strings.Fields("store cache token request handler parser queue socket decoder schedule lock index ledger")
	word := func() string { return words[random.IntN(len(words))] }
	for written := 0; written < bytes; {
		n, _ := fmt.Fprintf(out, "12:%02d:%02d \x1b[32mok\x1b[0m %s/%s_test.go:%d: the %s loaded %d of its %s records in %d ms\n", // Flush reports
			random.IntN(60), random.IntN(60), word(), word(), random.IntN(900), word(), random.IntN(99999), word(), random.IntN(500))
		written += n
	}
	fmt.Fprintln(out, "found no "+needle)
	check(errors.Join(out.Flush(), file.Sync(), file.Close()))
	return path
}

// A gate holds the recipes that run its command until it is opened.
type gate string

func (b *bench) gate(name string) gate {
	path := filepath.Join(b.Root, name)
	check(syscall.Mkfifo(path, 0o600))
	return gate(path)
}

func (g gate) command() string { return "read -r _ <" + string(g) }

// reached waits for a recipe to come to the gate. open lets it through.
func (b *bench) reached(g gate) (open func()) {
	for {
		file, err := os.OpenFile(string(g), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		if err == nil {
			return func() {
				_, err := file.WriteString("\n")
				check(errors.Join(err, file.Close()))
			}
		}
		expect(errors.Is(err, syscall.ENXIO), "open the gate: %v", err)
		b.pause(1)
	}
}
