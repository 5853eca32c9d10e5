package worker

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/internal/worker/process"
)

// A tree has to leave room in an excerpt for the programs' stacks.
const (
	maxTreeLines = 16
	maxTreeWidth = 110
)

// describeHang says that a node ran out of time, and which of its processes were running then.
func describeHang(limit time.Duration, running []process.Running, mask func(string) string) string {
	lines := []string{fmt.Sprintf("stopped after %s, the limit set by odu:timeout, with these processes:", limit)}
	for _, p := range running[:min(len(running), maxTreeLines)] {
		args := slices.Clone(p.Args)
		if len(args) > 0 {
			args[0] = filepath.Base(mask(args[0]))
		}
		// It is masked while it is whole, since a secret that was cut or respaced would not be found.
		command := strings.Join(strings.Fields(text(mask(strings.Join(args, " ")))), " ")
		line := []rune(fmt.Sprintf("%8d %s%s", p.PID, strings.Repeat("  ", p.Depth), command))
		if len(line) > maxTreeWidth {
			line = append(line[:maxTreeWidth-1], '…')
		}
		lines = append(lines, string(line))
	}
	if more := len(running) - maxTreeLines; more > 0 {
		lines = append(lines, fmt.Sprintf("%8s and %d more", "", more))
	}
	return strings.Join(lines, "\n")
}
