package history

import (
	"path"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/internal/store/format"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// decodeManifest reads a run.json. One that has no folder may still be of a justfile
// below the top, since format 1 does not require the field. Its plan names that justfile.
func decodeManifest(data []byte) (*run.Manifest, error) {
	m := new(run.Manifest)
	if err := format.Decode(data, m); err != nil {
		return nil, err
	}
	if m.Folder != "" || m.Dir == "" {
		return m, nil
	}
	var plan struct {
		Justfile string `json:"justfile"`
	}
	_ = json.Unmarshal(m.Execution, &plan) // an imported run has no plan, and is at the top
	if folder := path.Dir(plan.Justfile); folder != "." {
		m.Folder = folder
	}
	return m, nil
}
