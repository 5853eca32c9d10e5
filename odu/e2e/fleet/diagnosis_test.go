package fleet_test

import (
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestARemoteFailureIsDiagnosedInFull(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	newBox(t, w)
	pool(w, `"ci-1"`)
	repo := w.Repo(map[string]string{
		".gitignore": "*.log\n", "a.c": "top\n", "lib/a.c": "open(\"rows.log\", \"hush-0123456789\");\n",
		"lib/r.xml": `<testcase name="rows"><failure message="a.c:1: rows.log: No such file"/></testcase>`,
		"justfile": odutest.Dedent(`
			export API_TOKEN := ` + "`echo hush-0123456789`" + `
			[metadata("ci", "odu:report=out.xml")]
			ci:
			    @: "${SSH_CONNECTION:?}"; cd lib; cp r.xml ../out.xml; exit 1`)})
	repo.Git("remote", "add", "origin", filepath.Join(w.Dir, "never-pushed-to"))
	repo.Write("lib/rows.log", "")
	f := repo.Run(api.StartInput{}).Failures[0]
	odutest.Same(t, "the tests", f.Tests, []api.FailedTest{{Name: "rows", File: "lib/a.c", Line: 1}})
	odutest.Same(t, "the source", f.Snippet.Lines, []string{`open("rows.log", "***");`})
	odutest.Says(t, f.Hint, "lib/rows.log is in your checkout")
}
