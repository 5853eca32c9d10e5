package lease

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSlotsAreTheTypeScriptOdusFiles(t *testing.T) {
	slots := Slots{Lock: filepath.Join(t.TempDir(), "odu.lease"), Count: 2}
	theirs, err := filelock.Try(slots.Lock)
	must(t, err)
	must(t, os.WriteFile(slots.Lock+".holder", []byte("ts@laptop|abc1234#2|1700000000000"), 0o644))

	slot, file, err := slots.take(t.Context(), nil)
	must(t, err)
	defer file.Close()
	writeHolder(slots.path(slot), api.SlotHolder{Holder: "go@desk"})
	if text, _ := os.ReadFile(slots.Lock + ".1.holder"); !regexp.MustCompile(`^go@desk\|-\|\d{13}\n$`).Match(text) {
		t.Errorf("slot %d is held by %q", slot, text)
	}
	if info, _ := file.Stat(); info.Mode().Perm() != 0o666 {
		t.Errorf("other users cannot lock a file of mode %v", info.Mode())
	}

	slot, next, err := slots.take(t.Context(), func(holders []api.SlotHolder) error {
		if len(holders) != 2 ||
			holders[0] != (api.SlotHolder{Holder: "ts@laptop", Run: "abc1234#2", SinceMs: 1700000000000}) ||
			holders[1].Run != "" {
			t.Errorf("waiting behind %+v", holders)
		}
		theirs.Release()
		return nil
	})
	if must(t, err); slot != 0 {
		t.Errorf("got slot %d", slot)
	}
	must(t, next.Close())
	if holders, err := slots.holders(); len(holders) != 1 || holders[0].Holder != "go@desk" {
		t.Errorf("a note without its lock counts: %+v, %v", holders, err)
	}
}

func TestALinkInPlaceOfALockIsNeverFollowed(t *testing.T) {
	for name, link := range map[string]func(string, string) error{"symbolic": os.Symlink, "hard": os.Link} {
		dir := t.TempDir()
		precious, slots := filepath.Join(dir, "precious"), Slots{Lock: filepath.Join(dir, "odu.lease"), Count: 1}
		must(t, os.WriteFile(precious, []byte("keep"), 0o600))
		must(t, link(precious, slots.Lock))
		must(t, link(precious, slots.Lock+".holder"))
		if _, _, err := slots.take(t.Context(), nil); err == nil {
			t.Errorf("%s: it was locked", name)
		}
		writeHolder(slots.Lock, api.SlotHolder{Holder: "me"})
		if text, _ := os.ReadFile(precious); string(text) != "keep" {
			t.Errorf("%s: the file now holds %q", name, text)
		}
	}
}

func TestAHoldersNoteIsOnlyShortPlainText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "holder")
	for text, want := range map[string]string{
		"": "unknown", "a|b": "unknown", "\x1b[2Jme|-|x\r\n": "[2Jme", strings.Repeat("x", 999) + "|-|1": "unknown",
	} {
		must(t, os.WriteFile(path, []byte(text), 0o600))
		if got := ReadHolder(path); got != (api.SlotHolder{Holder: want}) {
			t.Errorf("%q: %+v", text, got)
		}
	}
}
