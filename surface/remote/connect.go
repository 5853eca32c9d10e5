package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/odu-ci/odu/surface/stdio"
)

const (
	// patience is how long a connection that is being set up may make no progress.
	patience = 3 * time.Minute
	// maxChatter is how much other output may come before each step.
	maxChatter = 1 << 20
)

// Connect starts the agent and returns the link to it, for [surface.NewClient].
// Its error is ctx's or a [*Fault]. ctx bounds the start, not the link.
func Connect(ctx context.Context, config Config) (*Conn, error) {
	c, err := start(config)
	if err != nil {
		return nil, &Fault{Host: config.Host, Phase: Probing, Permanent: true, Err: err}
	}
	stopAbort := context.AfterFunc(ctx, func() { c.Abort(ctx.Err()) })
	err = c.handshake()
	if stopAbort() && err == nil {
		c.log.enter(Connected)
		return c, nil
	}
	defer c.log.enter(Failed)
	if ctx.Err() != nil {
		c.Abort(ctx.Err())
		return nil, ctx.Err()
	}
	return nil, c.fault(err)
}

// permanentError is a failure of the handshake that needs no more explaining.
type permanentError struct{ error }

func (c *Conn) handshake() error {
	unset, err := c.probe()
	if err != nil {
		return err
	}
	agent := c.config.Agent
	binary, err := agent.Find(c.Platform)
	if err != nil {
		return permanentError{err}
	}
	var file *upload
	if binary.Path != "" {
		file, err = binary.open()
		if err != nil {
			return permanentError{err}
		}
		defer file.Close()
	}
	err = c.send(strings.NewReader(startScript(agent.Name, slices.Concat(binary.Args, agent.Args), file, unset)))
	for err == nil {
		var step, detail string
		step, detail, err = c.nextStep(patience)
		c.step = cmp.Or(step, c.step)
		switch {
		case step == stepSend && file != nil:
			c.log.enter(Provisioning)
			err = c.send(file.content())
		case step == stepStart:
			c.log.enter(Connecting)
		case step == stepMissing:
			message := fmt.Sprintf("%s is not on its PATH (%s); %s", agent.Name, detail, binary.Missing)
			return permanentError{errors.New(strings.TrimSuffix(message, "; "))}
		case step == stdio.Greeting:
			return errors.Join(c.stdout.SetReadDeadline(time.Time{}), c.stdin.SetWriteDeadline(time.Time{}))
		}
	}
	return err
}

// probe waits for the remote shell, and learns its platform and the variables that it must unset.
func (c *Conn) probe() (unset []string, err error) {
	wait := patience
	if len(c.config.Command) > 0 {
		wait = 0
	}
	step, detail, err := c.nextStep(wait)
	if step == stepValues {
		unset = stillTheCallers(c.cmd.Env, detail)
		step, detail, err = c.nextStep(patience)
	}
	if err != nil {
		return nil, err
	}
	if step != stepProbe {
		return nil, permanentError{fmt.Errorf("the shell said %q before its probe", step)}
	}
	c.Platform = parsePlatform(detail)
	return unset, nil
}

// nextStep skips chatter up to the shell's next step or the agent's greeting.
// Neither need start a line, since chatter need not end one.
func (c *Conn) nextStep(wait time.Duration) (step, detail string, err error) {
	var deadline time.Time
	if wait > 0 {
		deadline = time.Now().Add(wait)
	}
	if err := c.stdout.SetReadDeadline(deadline); err != nil {
		return "", "", err
	}
	var line []byte
	for range maxChatter {
		b, err := c.reader.ReadByte()
		if err != nil {
			c.log.remember(string(line))
			return "", "", err
		}
		line = append(line, b)
		if b != '\n' {
			continue
		}
		if bytes.HasSuffix(line, []byte(stdio.Greeting)) {
			return stdio.Greeting, "", nil
		}
		if _, rest, ok := bytes.Cut(line, []byte(marker)); ok {
			if bytes.HasSuffix(rest, []byte("\r\n")) {
				const message = "the command gave the shell a terminal, which changes bytes: remove its -t or --pty"
				return "", "", permanentError{errors.New(message)}
			}
			step, detail, _ = strings.Cut(strings.TrimSpace(string(rest)), " ")
			return step, detail, nil
		}
		c.log.remember(string(line))
		line = line[:0]
	}
	return "", "", permanentError{errors.New("its shell printed more than 1 MiB while starting")}
}

// send gives up only on a link that stalls, however slow it is.
func (c *Conn) send(content io.Reader) error {
	for {
		if err := c.stdin.SetWriteDeadline(time.Now().Add(patience)); err != nil {
			return err
		}
		if _, err := io.CopyN(c.stdin, content, 256<<10); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
