package runfiles

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/durable"
)

// listFile is the list of an attempt's artifacts. It lies beside the attempt's log.
const listFile = "artifacts.json"

// WriteList records the artifacts of the attempt whose log is at logPath, and counts them.
func WriteList(logPath string, files []api.ArtifactFile) (api.ArtifactCounts, error) {
	var counts api.ArtifactCounts
	if len(files) == 0 {
		return counts, nil
	}
	for _, file := range files {
		switch {
		case file.Withheld != "":
			counts.ArtifactsWithheld++
		case IsName(file.SHA256) && IsSafePath(file.Path):
			counts.Artifacts++
		default:
			return api.ArtifactCounts{}, fmt.Errorf("%.200q cannot be an artifact", file.Path)
		}
	}
	dir := filepath.Dir(logPath)
	if err := os.MkdirAll(dir, 0o700); err != nil { // an empty log has no folder
		return api.ArtifactCounts{}, err
	}
	return counts, durable.WriteJSON(filepath.Join(dir, listFile), files)
}

// ReadList is the reverse of WriteList.
func ReadList(logPath string) ([]api.ArtifactFile, error) {
	data, err := os.ReadFile(filepath.Join(filepath.Dir(logPath), listFile))
	if err != nil {
		return nil, err
	}
	var files []api.ArtifactFile
	err = json.Unmarshal(data, &files)
	return files, err
}

// IsSafePath reports whether a file of this name, in any folder, stays inside that folder and out of a .git.
func IsSafePath(path string) bool {
	isGit := func(name string) bool { return strings.EqualFold(name, ".git") }
	return filepath.IsLocal(path) && !slices.ContainsFunc(strings.Split(path, "/"), isGit)
}
