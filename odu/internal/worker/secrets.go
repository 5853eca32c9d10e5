package worker

import (
	"io"
	"slices"

	"github.com/odu-ci/odu/odu/internal/worker/mask"
)

// secretsNow adds those of the dotenv files as they are now: a recipe may have written one, for another to print.
func (l *lane) secretsNow() []string {
	files := l.dotenv()
	if len(files) == 0 {
		return l.secrets
	}
	return l.secretsWith(mask.Secrets(l.just.Env, files))
}

// allSecrets also has those that nodes have reported while they ran, such as a parameter's.
// Whatever is read from the workspace after a recipe has run must be masked with these.
func (l *lane) allSecrets() ([]string, error) {
	reported, err := l.runner.Reported()
	return union(l.secretsNow(), mask.Secrets(reported, nil)), err
}

func (l *lane) secretsWith(more []string) []string { return union(l.secrets, more) }

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// maskedOutput masks a node's output, and takes in the secrets that nodes report while they run.
// It is not safe for concurrent use.
type maskedOutput struct {
	lane     *lane
	secrets  []string
	reported int // how many of the reported values are among the secrets
	masked   io.WriteCloser
}

func (l *lane) newMaskedOutput(output io.Writer, secrets []string) *maskedOutput {
	return &maskedOutput{lane: l, secrets: secrets, masked: mask.NewWriter(output, secrets)}
}

func (m *maskedOutput) Write(p []byte) (int, error) {
	if err := m.takeReported(); err != nil {
		return 0, err
	}
	return m.masked.Write(p)
}

// Close also takes the last reports, so that secrets serves whatever else the node left, such as a test report.
func (m *maskedOutput) Close() error {
	if err := m.takeReported(); err != nil {
		return err
	}
	return m.masked.Close()
}

func (m *maskedOutput) takeReported() error {
	reported, err := m.lane.runner.Reported()
	if err != nil || len(reported) == m.reported {
		return err
	}
	known := len(m.secrets)
	m.secrets = union(m.secrets, mask.Secrets(reported[m.reported:], nil))
	m.reported = len(reported)
	if len(m.secrets) == known {
		return nil
	}
	// The writer so far may hold back the start of a secret, so it stays, and the new one goes before it.
	earlier := m.masked
	m.masked = chain{mask.NewWriter(earlier, m.secrets), earlier}
	return nil
}

// chain is a writer that writes to next, and closes both.
type chain struct {
	io.WriteCloser
	next io.Closer
}

func (c chain) Close() error {
	if err := c.WriteCloser.Close(); err != nil {
		return err
	}
	return c.next.Close()
}
