package main

import (
	"embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/odu-ci/odu/bench/internal/site"
)

//go:embed testdata/*.txtar
var sets embed.FS

// A project has one fault, whose cause and place are model-labelled.
type project struct {
	name    string
	command string
	files   map[string]string
	cause   string // a text of the tool's that states it
	file    string
	line    int
}

func archive(name string) []txtar.File {
	data, _ := sets.ReadFile("testdata/" + name + ".txtar") // it is embedded
	return txtar.Parse(data).Files
}

func projects(set string) (all []project) {
	for _, file := range archive(set) {
		_, name, isFile := strings.Cut(file.Name, "/")
		if !isFile {
			all = append(all, newProject(file.Name, string(file.Data)))
			continue
		}
		p := &all[len(all)-1]
		before, after, marked := strings.Cut(string(file.Data), "@@")
		p.files[name] = before + after
		if marked {
			p.file, p.line = name, 1+strings.Count(before, "\n")
		}
	}
	return all
}

func newProject(name, header string) project {
	labels := map[string]string{}
	for line := range strings.SplitSeq(header, "\n") {
		key, value, _ := strings.Cut(line, ": ")
		labels[key] = value
	}
	justfile := "[metadata('ci')]\ncheck:\n    " + labels["run"] + "\n"
	if glob := labels["report"]; glob != "" {
		justfile = "[metadata('odu:report=" + glob + "')]\n" + justfile
	}
	p := project{name: name, command: labels["run"], cause: labels["cause"]}
	p.files = map[string]string{"justfile": justfile}
	p.file = labels["place"] // for a tool that names no line
	for _, file := range archive("shared") {
		if folder, name, _ := strings.Cut(file.Name, "/"); folder == labels["with"] {
			p.files[name] = string(file.Data)
		}
	}
	return p
}

// sample is the log under its labels, with the workspace at the path that the samples' test expects.
func (p project) sample(s *site.Site, log string) []byte {
	workspace := regexp.MustCompile(regexp.QuoteMeta(s.State) + `/workspaces/[^/]+/\d+/tree/[\w.-]+`)
	log = workspace.ReplaceAllString(log, "/ws/repo")
	return fmt.Appendf(nil, "cause: %s\nplace: %s:%d\nrun: %s\nfiles: %s\n\n%s", p.cause, p.file, p.line, p.command,
		strings.Join(slices.Sorted(maps.Keys(p.files)), " "), strings.ReplaceAll(log, s.Root, "/home/user"))
}
