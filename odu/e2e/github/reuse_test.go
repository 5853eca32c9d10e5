//go:build linux

package github_test

import (
	"testing"

	"github.com/odu-ci/odu/odu/api"
)

func TestAReusedNodesStatusNamesTheRunThatItComesFrom(t *testing.T) {
	p := newProject(t, "[metadata('ci', 'odu:cache')]\nci:\n  true\n")
	first := p.repo.Run(api.StartInput{})
	p.endsWith("ci=success")
	p.repo.Commit(nil)
	p.repo.Run(api.StartInput{})
	p.endsWith("ci=success")
	posted := p.hub.Statuses()
	same(t, posted[len(posted)-1].Description, "Succeeded: reused from run "+api.Label(first.SHA, 1))
}
