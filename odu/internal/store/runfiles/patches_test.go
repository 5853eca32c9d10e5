package runfiles_test

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/store/runfiles"
)

func put(store runfiles.Store, name, content string) error {
	file, err := store.Create(name)
	if err != nil {
		return err
	}
	io.WriteString(file, content)
	return file.Close()
}

func nameOf(content string) string {
	sum := sha256.Sum256([]byte(content))
	return hex.EncodeToString(sum[:])
}

func TestLanesPatchesArePutTogether(t *testing.T) {
	store := runfiles.Store{StateDir: t.TempDir(), RunDir: t.TempDir()}
	section := func(file, line string) string { return "diff --git a/" + file + " b/" + file + "\n+" + line + "\n" }
	shared, quoting := section("shared", "same"), section("notes", "diff --git a/x b/x")
	var changes []run.Changes
	for _, lane := range [][2]string{
		{"linux", shared + section("retried", "first") + quoting},
		{"mac", shared + section("retried", "mac")},
		{"linux", section("retried", "second")},
	} {
		if err := put(store, nameOf(lane[1]), lane[1]); err != nil {
			t.Fatal(err)
		}
		changes = append(changes, run.Changes{Lane: lane[0], Patch: nameOf(lane[1])})
	}
	got, err := store.Patches(changes)
	want := []string{quoting, shared + section("retried", "mac"), section("retried", "second")}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestAFileIsStoredOnlyUnderItsOwnName(t *testing.T) {
	store := runfiles.Store{StateDir: t.TempDir(), RunDir: t.TempDir()}
	for _, name := range []string{nameOf("another"), "../journal", strings.ToUpper(nameOf("text"))} {
		if err := put(store, name, "text"); err == nil {
			t.Errorf("it was stored as %s", name)
		}
	}
}
