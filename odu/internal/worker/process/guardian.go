package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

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
	watched, lifeline, err := os.Pipe()
	if err = errors.Join(err, os.Remove(ledger.Name())); err != nil {
		return err
	}
	defer watched.Close()
	cmd := exec.Command("/bin/sh", append(append([]string{"-c", `read -r _; exec "$@"`, "odu-guardian"}, argv...), s.token)...)
	cmd.Dir, cmd.Env = "/", []string{}
	cmd.Stdin, cmd.Stderr, cmd.ExtraFiles = watched, os.Stderr, append([]*os.File{ledger}, held...)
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
	text := string(ledger)
	// A line cut short would name a stranger.
	for line := range strings.FieldsSeq(text[:strings.LastIndexByte(text, '\n')+1]) {
		if id, err := strconv.Atoi(line); err == nil {
			f.sessions[max(id, -id)] = id > 0
		}
	}
	return errors.Join(err, f.end())
}
