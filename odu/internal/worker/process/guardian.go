package process

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// ledgerFD is where the guardian finds the ledger: a file with a line for each
// session that has started, and one with the negative id when it has ended.
const ledgerFD = 3

// Guard starts the guardian: a shell that sleeps until this process dies, and
// then runs argv with one more argument. That program must pass the argument to
// EndOrphans. Until it exits it keeps the held files, and our standard error, open.
// Call Guard once, before Start.
func (s *Supervisor) Guard(argv []string, scratchDir string, held []*os.File) error {
	ledger, err := os.CreateTemp(scratchDir, "odu-sessions-")
	if err != nil {
		return err
	}
	if err := os.Remove(ledger.Name()); err != nil {
		return err
	}
	// Nothing is written to this pipe. Its end tells the guardian that we have died.
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer watched.Close()
	args := slices.Concat([]string{"-c", `read -r _; exec "$@"`, "odu-guardian"}, argv, []string{s.token})
	cmd := exec.Command("/bin/sh", args...)
	cmd.Dir = "/"
	cmd.Env = []string{}
	cmd.Stdin, cmd.Stderr = watched, os.Stderr
	cmd.ExtraFiles = append([]*os.File{ledger}, held...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}

	s.starting.Lock()
	defer s.starting.Unlock()
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start the guardian: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.guardian, s.ledger, s.lifeline = cmd, ledger, lifeline
	return nil
}

// Dismiss ends the guardian, once there is nothing left for it to do.
func (s *Supervisor) Dismiss() {
	s.starting.RLock()
	defer s.starting.RUnlock()
	if s.guardian != nil {
		_ = s.guardian.Process.Kill() // it can only be gone already
		_ = s.guardian.Wait()
	}
}

// EndOrphans is the guardian's work: it ends what a dead Supervisor started.
func EndOrphans(token string) error {
	f := family{marker: token + "/", sessions: map[int]bool{}, everywhere: true}
	ledger, err := io.ReadAll(io.NewSectionReader(os.NewFile(ledgerFD, "ledger"), 0, 1<<40))
	// A line that was cut short would be the id of some other process.
	wholeLines := string(ledger[:bytes.LastIndexByte(ledger, '\n')+1])
	for line := range strings.FieldsSeq(wholeLines) {
		id, _ := strconv.Atoi(line)
		if id > 0 {
			f.sessions[id] = true
		} else {
			delete(f.sessions, -id)
		}
	}
	return errors.Join(err, f.end())
}
