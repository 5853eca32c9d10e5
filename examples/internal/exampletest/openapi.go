package exampletest

import (
	"os"
	"path/filepath"
	"testing"
)

// GeneratedClient has an independent validator judge an OpenAPI document, and
// openapi-typescript make the module "./api.js" of it. It returns the TypeScript
// program at script, type-checked against that module and compiled, for Node to run.
func GeneratedClient(t testing.TB, document []byte, script string) (compiled string) {
	t.Helper()
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	source, err := os.ReadFile(script)
	Check(t, err)
	Check(t, os.WriteFile(in("openapi.json"), document, 0o644))
	Check(t, os.WriteFile(in("main.ts"), source, 0o644))
	Check(t, os.WriteFile(in("package.json"), []byte(`{"type":"module"}`), 0o644))
	Check(t, os.Symlink(filepath.Join(Root(t), "node_modules"), in("node_modules")))

	verdict := At(t, NodeTool(t, "validate-api")).Run(in("openapi.json"))
	Contains(t, verdict, `"valid": true`)
	At(t, NodeTool(t, "openapi-typescript")).Run(in("openapi.json"), "-o", in("api.ts"))
	problems, _, exit := At(t, NodeTool(t, "tsc")).Try(
		"--strict", "--module", "nodenext", "--skipLibCheck", "--types", "node", in("main.ts"))
	if exit != 0 {
		t.Fatalf("%s does not fit the generated types:\n%s", script, problems)
	}
	return in("main.js")
}
