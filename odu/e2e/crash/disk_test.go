package crash_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

// onSmallDisk makes a world whose state is on a disk of its own.
func onSmallDisk(t *testing.T, options string) (w *odutest.World, disk string) {
	disk = t.TempDir()
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", options, "tmpfs", disk).CombinedOutput(); err != nil {
		odutest.Skip(t, "cannot mount a small disk, which needs root on Linux: "+string(out))
	}
	t.Cleanup(func() { odutest.Check(t, exec.Command("umount", "-l", disk).Run()) })
	w = odutest.New(t)
	w.Setenv("ODU_STATE_DIR", filepath.Join(disk, "state"))
	return w, disk
}

func fill(t *testing.T, disk string) (free func()) {
	file, err := os.Create(filepath.Join(disk, "filler"))
	odutest.Check(t, err)
	defer file.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	return func() { odutest.Check(t, os.Remove(file.Name())) }
}

func TestAFullDiskIsAnErrorAndNeverAPass(t *testing.T) {
	t.Parallel()
	w, disk := onSmallDisk(t, "size=160m")
	hold := w.Gate("hold")
	loud := w.Justfile("ci:\n    @gate hold; seq 100000")
	idle := w.Justfile("ci:\n    mark ran")
	run := loud.Start(api.StartInput{}).RunID
	hold.Reached(1)

	free := fill(t, disk)
	in := idle.Input(api.StartInput{})
	refusal := odutest.Refused(w, api.LaunchFailed, api.RunStart, in)
	if !strings.Contains(strings.ToLower(refusal.Message), "no space left") {
		t.Error(refusal.Message)
	}
	hold.Open()
	end := w.Settle(run)
	if status := w.Node(run, "ci").Status; end.Passed || (status != api.Errored && status != api.Lost) {
		t.Fatalf("a recipe whose log could not be kept is %s: %+v", status, end)
	}

	free()
	odutest.Same(t, "the same request passes", w.Settle(odutest.Call(w, api.RunStart, in).RunID).Passed, true)
	odutest.Same(t, "marks", w.Marks(), []string{"ran"})
	odutest.Same(t, "the retry passes", w.Settle(w.Retry(run).EffectiveRun).Passed, true)
	odutest.Same(t, "the first run passed after all", w.Settle(run).Passed, false)
}

func TestAJournalThatCannotGrowEndsItsRunAsLost(t *testing.T) {
	t.Parallel()
	w, disk := onSmallDisk(t, "size=160m")
	hold := w.Gate("hold")
	justfile := "ci: held"
	for _, letter := range "abcdefghijklmnopqrstuvwxyz" { // more events than fit in the journal's last block
		justfile = strings.Replace(justfile, "held", "held "+string(letter), 1) + "\n" + string(letter) + ":\n    @true"
	}
	run := w.Justfile(justfile + "\nheld:\n    @gate hold").Start(api.StartInput{}).RunID
	hold.Reached(1)
	free := fill(t, disk)
	hold.Open()
	odutest.Same(t, "reason", w.Settle(run).Reason, api.ReasonOwnerLost)
	free()
	w.Exits(0, w.Dir, "web", "--stop")
	odutest.Same(t, "reason, once there is room", w.Settle(run).Reason, api.ReasonOwnerLost)
	odutest.Same(t, "the retry passes", w.Settle(w.Retry(run).EffectiveRun).Combined.Passed, true)
}

func TestAStateFolderThatCannotBeWrittenIsNamed(t *testing.T) {
	t.Parallel()
	w, _ := onSmallDisk(t, "size=1m,ro")
	repo := w.Justfile("ci:\n    mark ran")
	for _, args := range [][]string{{"run"}, {"run", "--no-service"}} {
		out := w.Exits(3, repo.Dir, args...)
		if !strings.Contains(out.Stderr, "read-only") || !strings.Contains(out.Stderr, "ODU_STATE_DIR") {
			t.Error(out)
		}
	}
	odutest.Same(t, "marks", len(w.Marks()), 0)
}
