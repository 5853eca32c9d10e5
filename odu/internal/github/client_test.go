package github

import (
	"testing"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// connect sends nothing, so none of these addresses is dialled.
func TestATokenGoesOnlyToItsOwnGitHub(t *testing.T) {
	for _, c := range []struct {
		host, address string
		allowed       bool
	}{
		{"github.com", "", true},
		{"github.com", "https://api.github.com/", true},
		{"git.example.com", "https://git.example.com/api/v3", true},
		{"acme.example.com", "https://api.acme.example.com", true},
		{"github.com", "https://git.example.com/api/v3", false},
	} {
		_, err := connect(t.Context(), environ.Env{"GH_TOKEN=x", "ODU_GITHUB_API=" + c.address}, Repo{Host: c.host})
		if (err == nil) != c.allowed {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
