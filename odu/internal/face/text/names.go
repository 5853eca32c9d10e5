package text

import (
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/api"
)

// Saved names the files that led to a check, or is "" if none did.
func Saved(saved api.Saved) string {
	const named = 3
	paths := saved.Paths[:min(len(saved.Paths), named)]
	if len(paths) == 0 {
		return ""
	}
	words := Inline(strings.Join(paths, ", "))
	if more := saved.PathsTotal - len(paths); more > 0 {
		words += " and " + Count(more, "other", "others")
	}
	return words + " changed"
}

// Place is where a test failed, as FILE:LINE, or as much of that as is known.
func Place(test api.FailedTest) string {
	place := Inline(test.File)
	if place != "" && test.Line > 0 {
		place += ":" + strconv.Itoa(test.Line)
	}
	return place
}

// NodeName is a node's id as a person reads it: without the platform, if the run has just that one.
func NodeName(run api.Row, id string) string {
	name, platform := api.SplitNodeID(id)
	// A retry on one platform shows the earlier runs' other platforms too.
	if len(run.Scope.Platforms) == 1 && platform == run.Scope.Platforms[0] {
		return name
	}
	return id
}
