// Package secrets_test looks for secrets in all that the real binary stores and answers.
package secrets_test

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/odu-ci/odu/odu/internal/odutest"
)

var (
	cases = flag.Int("cases", 30, "how many cases to draw")
	seed  = flag.Int("seed", 1, "the seed of the first case")
)

// A definition is a way to give a recipe a secret as $A_TOKEN. FILE is a file outside the
// checkout that holds it, and $PLAIN a variable that does, whose name does not look secret.
type definition struct {
	top        string // statements of the justfile
	parameters string // of the recipe
	before     string // a command that takes the secret out of what it came in
	variable   func(secret string) string
}

func jsonOf(secret string) string {
	text, _ := json.Marshal(map[string]string{"type": "account", "private_key": secret})
	return string(text)
}

var definitions = []definition{
	{variable: func(s string) string { return "A_TOKEN=" + s }},
	{top: "export A_TOKEN := `cat FILE`"},
	{top: "raw := `printf ' %s ' \"$PLAIN\"`\nexport A_TOKEN := trim(raw)"},
	{top: "export A_TOKEN := env('PLAIN')"},
	{top: "export A_TOKEN := read('FILE')"},
	{top: "export A_TOKEN := shell('cat $1', 'FILE')"},
	{top: "set export\nA_TOKEN := if os() != '' { env('PLAIN') } else { '' }"},
	{top: "set dotenv-path := 'FILE.env'"},
	{parameters: "$A_TOKEN=`cat FILE`"},
	{parameters: "$A_TOKEN=env('PLAIN')"},
	{top: "token := `cat FILE`\nexport A_TOKEN := token\nlater := shell('echo \"$1\" >&2; false', token)"},
	{before: `A_TOKEN=$SSHPASS`, variable: func(s string) string { return "SSHPASS=" + s }},
	{before: `A_TOKEN=$(jq -nr 'env.CLOUD | fromjson | .private_key')`,
		variable: func(s string) string { return "CLOUD=" + jsonOf(s) }},
	{before: `A_TOKEN=${DB#*app:}; A_TOKEN=${A_TOKEN%@*}`,
		variable: func(s string) string { return "DB=postgres://app:" + s + "@db/x" }},
	{before: `A_TOKEN=${DB#app:}; A_TOKEN=${A_TOKEN%@*}`,
		variable: func(s string) string { return "DB=app:" + s + "@tcp(db)/x" }},
}

var printers = []string{
	`echo "$A_TOKEN"`,
	`(set -x; : "$A_TOKEN")`,
	`printf '%q\n' "$A_TOKEN"`,
	`export -p | grep A_TOKEN`,
	`jq -n '{secret: env.A_TOKEN}'`,
	`jq -nr '"https://app:\(env.A_TOKEN | @uri)@example.com"'`,
	`echo "$A_TOKEN" | base64`,
	`printf 'me:%s' "$A_TOKEN" | base64`,
	`echo "$A_TOKEN" | grep --color=always '[0-9]'`,
	`printf %s "${A_TOKEN:0:7}"; sleep 0.01; echo "${A_TOKEN:7}"`,
	`echo "--- FAIL: Test$A_TOKEN (0.00s)"; echo "    a_test.go:1: $A_TOKEN"`,
	`jq -nr '"<testsuite><testcase name=\"t\"><failure>\(env.A_TOKEN | @html)</failure></testcase></testsuite>"' >report.xml`,
}

type drawn struct {
	head, middle, tail string
	definition         definition
	prints             []string
}

var draw = rapid.Custom(func(t *rapid.T) drawn {
	return drawn{
		head:   rapid.StringMatching(`Hd[0-9][a-z]{9}`).Draw(t, "head"),
		middle: rapid.StringMatching(`[ -~é]{0,4}`).Draw(t, "middle"),
		tail:   rapid.StringMatching(`Tl[0-9][a-z]{9}`).Draw(t, "tail"),
		prints: rapid.SliceOfN(rapid.SampledFrom(printers), 3, 8).Draw(t, "prints"),
	}
})

func TestNoSecretIsStoredOrAnswered(t *testing.T) {
	odutest.Need(t, "bash", "jq")
	for i := range *cases {
		t.Run(fmt.Sprint(*seed+i), func(t *testing.T) {
			t.Parallel()
			c := draw.Example(*seed + i)
			c.definition = definitions[i%len(definitions)] // so that even a short run has each
			c.check(t)
		})
	}
}

func (c drawn) check(t *testing.T) {
	w := odutest.New(t)
	secret := c.head + c.middle + c.tail
	file := filepath.Join(w.Dir, "vault")
	w.Write(file, secret)
	w.Write(file+".env", "A_TOKEN='"+strings.ReplaceAll(secret, "'", `'"'"'`)+"'\n")
	w.Setenv("PLAIN", secret)
	if c.definition.variable != nil {
		name, value, _ := strings.Cut(c.definition.variable(secret), "=")
		w.Setenv(name, value)
	}
	lines := append([]string{"#!/usr/bin/env bash", c.definition.before, "export A_TOKEN"}, c.prints...)
	justfile := fmt.Sprintf("%s\n[metadata('ci', 'odu:report=report.xml')]\nci %s:\n  %s\n  echo \"$A_TOKEN\"; exit 1\n",
		c.definition.top, c.definition.parameters, strings.Join(lines, "\n  "))
	repo := w.Repo(map[string]string{"justfile": strings.ReplaceAll(justfile, "FILE", file), ".gitignore": ".ci/\n"})
	t.Logf("the secret is %q, and the justfile:\n%s", secret, justfile)

	seen := map[string]string{}
	for _, command := range []string{"run", "status", "wait", "logs", "logs _ci-setup", "history show", "status -o json"} {
		result := w.Odu(repo.Dir, strings.Fields(command)...)
		seen["odu "+command] = result.Stdout + result.Stderr
	}
	odutest.Says(t, seen["odu run"]+seen["odu logs"], "***")
	w.Quiet()
	for _, folder := range []string{w.State, filepath.Join(repo.Dir, ".ci")} {
		odutest.Check(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			// The report is the recipe's own file, which it wrote in its workspace.
			if err == nil && entry.Type().IsRegular() && entry.Name() != "report.xml" && !isProgram(entry) {
				text, _ := os.ReadFile(path) // the service may just have replaced it
				seen[path] = string(text)
			}
			return err
		}))
	}
	for where, text := range seen {
		for _, part := range []string{c.head, c.tail, encodedPart(secret)} {
			if strings.Contains(text, part) {
				t.Errorf("%q is in %s:\n%.2000s", part, where, text)
			}
		}
	}
}

// isProgram picks out the service's copy of Odu, which is large.
func isProgram(entry fs.DirEntry) bool { return entry.Name() == "odu" }

// encodedPart is in the secret's base64 when that starts at a multiple of three bytes.
func encodedPart(secret string) string { return base64.StdEncoding.EncodeToString([]byte(secret[:12])) }
