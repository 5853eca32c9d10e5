package github

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// connect sends nothing, so none of these addresses is dialled.
func TestATokenGoesOnlyToItsOwnGitHub(t *testing.T) {
	both := environ.Env{"GH_TOKEN=cloud", "GH_ENTERPRISE_TOKEN=server"}
	for _, c := range []struct {
		env                  environ.Env
		host, address, token string
	}{
		{both, "github.com", "", "cloud"},
		{both, "github.com", "https://api.github.com/", "cloud"},
		{both, "acme.ghe.com", "https://api.acme.ghe.com", "cloud"},
		{both, "git.example.com", "https://git.example.com/api/v3", "server"},
		{both, "acme.example.com", "https://api.acme.example.com", "server"},
		{both, "localhost", "http://localhost:1", "cloud"},
		{both, "github.com", "https://git.example.com/api/v3", ""},
		{both[:1], "git.example.com", "https://git.example.com/api/v3", ""},
		{both[1:], "github.com", "", ""},
	} {
		got := ""
		if client, err := connect(t.Context(), c.env.With("ODU_GITHUB_API="+c.address), Repo{Host: c.host}); err == nil {
			got = client.token
		}
		if got != c.token {
			t.Errorf("%+v: got the token %q", c, got)
		}
	}
}

func TestTheLedgerMakesRoomAsPostsGrowOld(t *testing.T) {
	l, start := ledger(filepath.Join(t.TempDir(), "posts")), time.Now()
	for _, step := range []struct{ at, wait time.Duration }{
		{0, 0},
		{time.Second, 0},
		{2 * time.Second, window - 2*time.Second},
		{window, 0},
		{window, time.Second},
		{-time.Hour, 0}, // the clock was set back
	} {
		if wait, err := l.take(t.Context(), start.Add(step.at), 2); wait != step.wait || err != nil {
			t.Errorf("%+v: got %v, %v", step, wait, err)
		}
	}
}
