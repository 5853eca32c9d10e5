package reuse

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

func TestTheManualListsWhatIsNoInput(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/reuse.md")
	if err != nil {
		t.Fatal(err)
	}
	words := word.FindAllString(string(page), -1)
	for _, name := range slices.Concat(environ.SessionVariables, runVariables) {
		if !slices.Contains(words, name) {
			t.Errorf("docs/reuse.md does not list the variable %s", name)
		}
	}
	for _, store := range stores(environ.Env{"HOME=/home/user", "XDG_RUNTIME_DIR=/run/user/1000"}) {
		name, _, _ := strings.Cut(filepath.Base(store), "-of-")
		if !strings.Contains(string(page), name) {
			t.Errorf("docs/reuse.md does not list the store %s", store)
		}
	}
}

func TestAStoreNeverHidesASharedFolder(t *testing.T) {
	env := environ.Env{"HOME=/home/user", "GOCACHE=/tmp/", "PIP_CACHE_DIR=/home/user", "UV_CACHE_DIR=here"}
	for _, store := range stores(env) {
		if store == realPath("/tmp") || store == realPath("/home/user") || !filepath.IsAbs(store) {
			t.Errorf("%s is a store", store)
		}
	}
}
