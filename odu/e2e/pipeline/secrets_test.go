package pipeline_test

import (
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestASecretIsMaskedHoweverItGotItsName(t *testing.T) {
	t.Parallel()
	// No file and no secret-looking variable of the caller's holds a secret whole, and fetch never gives one twice.
	const fetch = "`fetch`"
	const prints = "  @echo got $API_TOKEN; exit 1\n"
	const printsIf = "v := if os() != '' { token } else { '' }\nci:\n  @echo got {{v}}\n"
	for name, c := range map[string]struct {
		justfile string
		newest   bool
	}{
		"a function of a variable": {justfile: "raw := " + fetch + "\nexport API_TOKEN := trim(raw)\nci:\n" + prints},
		"another variable's value": {justfile: "export API_TOKEN := env('GH')\nci:\n" + prints},
		"inside an address": {
			justfile: "db := 'pg://me:' + env('GH') + '@db/x'\nci:\n  @echo got {{env('GH')}}\n"},
		"a parameter":           {justfile: "ci $API_TOKEN=" + fetch + ":\n" + prints},
		"an argument":           {justfile: "ci: (a " + fetch + ")\na $API_TOKEN:\n" + prints},
		"an expanded argument":  {justfile: "ci: (a x'$GH')\na $API_TOKEN:\n" + prints},
		"an attribute":          {justfile: "[env('API_TOKEN', " + fetch + ")]\nci:\n" + prints, newest: true},
		"a node's own variable": {justfile: "export API_TOKEN := `fetch $ODU_NODE`\nci:\n" + prints},
		"an address from several variables": {
			justfile: "a := 'pg://me:'\nb := '@db/x'\ndb := a + env('GH') + b\nci:\n  @echo got {{env('GH')}}\n"},
		"an address that a command gives a parameter": {
			justfile: "ci db=`echo pg://me:$GH@db/x`:\n  @echo got $GH\n"},
		"an address as an argument": {
			justfile: "ci: (a `echo pg://me:$GH@db/x`)\na url:\n  @echo got $GH\n"},
		"an address as an attribute": {
			justfile: "[env('DB_URL', `echo pg://me:$GH@db/x`)]\nci:\n  @echo got $GH\n", newest: true},
		"one of several arguments": {
			justfile: "ci: (a env('GH') 'other')\na *tokens:\n  @echo got $GH\n"},
		"a lazy variable under a condition": {
			justfile: "set lazy\ntoken := " + fetch + "\n" + printsIf},
		"a steady lazy variable under a condition": {
			justfile: "set lazy\ntoken := env('GH', '')\n" + printsIf},
		"a later variable that fails": {
			justfile: "token := " + fetch + "\nv := shell('echo got $1 >&2; exit 1', token)\nci:\n  @true\n"},
		"a command that prints it and fails": {
			justfile: "token := `echo got $(fetch) >&2; false`\nci:\n  @true\n"},
		"a parameter's command that prints it and fails": {
			justfile: "ci token=`echo got $(fetch) >&2; false`:\n  @true\n"},
		"a later default that fails": {
			justfile: "ci token=" + fetch + " v=error('got ' + token):\n  @true\n"},
		"an argument that its pattern refuses": {
			justfile: "ci: (a env('GH')) (b " + fetch + ")\na $API_TOKEN:\n  @echo got $API_TOKEN\n" +
				"[arg('token', pattern='x')]\nb token:\n  @true\n"},
		"a steady one and a failure": {
			justfile: "token := env('GH')\nv := error('got ' + token)\nci:\n  @true\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := odutest.New(t)
			if c.newest {
				useNewestJust(t, w)
			}
			w.Setenv("GH", "correct-horse-1")
			w.Script("fetch", `printf 'correct-%s-%s\n' horse $$`)
			got := w.Justfile(c.justfile).Run(api.StartInput{})
			var logs strings.Builder
			for _, node := range w.Frame(got.RunID).Nodes {
				logs.WriteString(w.Log(node.LogKey))
			}
			odutest.Says(t, logs.String(), "got ***")
			same(t, strings.Contains(logs.String(), "odu-has-evaluated"), false)
			same(t, w.Run(w.Command(w.Dir, "grep", "-rl", "correct-horse", w.Dir)).Stdout, "")
		})
	}
}
