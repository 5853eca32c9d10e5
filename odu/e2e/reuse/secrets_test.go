//go:build linux

package reuse_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestAPathThatHoldsAnEarlierRecipesSecretIsNeitherListedNorRecorded(t *testing.T) {
	w := newWorld(t)
	const secret = "Hd4qwertyuioTl7asdfghjkl"
	vault := filepath.Join(w.Dir, "vault")
	w.Write(vault, secret)
	repo := project(w, `
		[metadata("odu:cache")]
		ci: login
		    @cat out/*
		login $A_TOKEN=shell('cat `+vault+`'):
		    @mkdir out; echo hello >"out/$A_TOKEN"`, files{".gitignore": "out/\n"})
	run(repo, api.StartInput{}).ran("login", "ci").because("ci", "used a path that holds a secret")
	why := w.Odu(repo.Dir, "why", "ci").Stdout
	if strings.Contains(why, secret) {
		t.Errorf("odu why shows the secret:\n%s", why)
	}
	odutest.Says(t, why, "out/***")
}
