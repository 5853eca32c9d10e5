package justfile

import (
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// systems keeps the attributes that limit a recipe to an operating system.
func systems(has func(attribute string) bool) []string {
	all := []string{"linux", "macos", "unix", "windows", "openbsd", "freebsd", "netbsd", "dragonfly", "android"}
	return slices.DeleteFunc(all, func(system string) bool { return !has(system) })
}

func systemsOf(r *pipeline.Recipe) []string {
	return systems(func(system string) bool { return len(r.Attribute(system)) > 0 })
}

// systemsAt gives the systems of the header at statement i.
func (f *file) systemsAt(i int) []string {
	written := map[string]bool{}
	for i--; i >= 0 && f.statements[i][0].text == "["; i-- {
		for _, t := range f.statements[i] {
			written[t.text] = written[t.text] || t.depth == 1
		}
	}
	return systems(func(system string) bool { return written[system] })
}

// SameOn refuses unless the pipeline has the same nodes on platform as here.
// just shows only this system's recipes, so each one that platform lacks must
// have a variant for it with the same first line.
func (l *Loaded) SameOn(platform string) error {
	system := strings.Replace(platform[strings.LastIndex(platform, "-")+1:], "darwin", "macos", 1)
	covers := func(systems []string) bool {
		return len(systems) == 0 || slices.Contains(systems, system) || slices.Contains(systems, "unix")
	}
	for _, r := range l.recipes {
		if covers(systemsOf(r)) {
			continue
		}
		files, err := l.sources.files(r.Module)
		if err != nil {
			return err
		}
		var here, there []token
		for _, f := range slices.Backward(files) {
			for _, i := range f.headers[r.Name] {
				if written := f.systemsAt(i); covers(written) {
					there = f.statements[i]
				} else if slices.Equal(written, systemsOf(r)) {
					here = f.statements[i]
				}
			}
		}
		if there == nil || !slices.EqualFunc(here, there, func(a, b token) bool { return a.text == b.text }) {
			return api.Refuse(api.PipelineRefused,
				"recipe %q is missing on %s or has other dependencies there, so only such a machine knows its nodes: "+
					"run this there with --platform %s, and here with the other platforms", r.Namepath, platform, platform)
		}
	}
	return nil
}
