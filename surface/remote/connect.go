package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/odu-ci/odu/surface"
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
	wait := patience
	if len(c.config.Command) > 0 {
		wait = 0
	}
	step, uname, err := c.nextStep(wait)
	if err != nil {
		return err
	} else if step != stepProbe {
		return permanentError{fmt.Errorf("the shell said %q before its probe", step)}
	}
	c.Platform = parsePlatform(uname)
	binary, err := c.config.Agent.Find(c.Platform)
	var file *upload
	if err == nil && binary.Path != "" {
		if file, err = binary.open(); err == nil {
			defer file.Close()
		}
	}
	if err != nil {
		return permanentError{err}
	}
	err = c.send(strings.NewReader(startScript(c.config.Agent.Name, slices.Concat(binary.Args, c.config.Agent.Args), file)))
	for detail := ""; err == nil; {
		switch step, detail, err = c.nextStep(patience); {
		case step == stepSend && file != nil:
			c.log.enter(Provisioning)
			err = c.send(file.content())
		case step == stepStart:
			c.log.enter(Connecting)
		case step == stepMissing:
			return permanentError{errors.New(strings.TrimSuffix(fmt.Sprintf("%s is not on its PATH (%s); %s", c.config.Agent.Name, detail, binary.Missing), "; "))}
		case step == surface.Greeting:
			return errors.Join(c.stdout.SetReadDeadline(time.Time{}), c.stdin.SetWriteDeadline(time.Time{}))
		}
	}
	return err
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
		if line = append(line, b); b != '\n' {
			continue
		}
		if bytes.HasSuffix(line, []byte(surface.Greeting)) {
			return surface.Greeting, "", nil
		}
		if _, rest, ok := bytes.Cut(line, []byte(marker)); ok {
			if bytes.HasSuffix(rest, []byte("\r\n")) {
				return "", "", permanentError{errors.New("the command gave the shell a terminal, which changes bytes: remove its -t or --pty")}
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

// fault ends the command and explains a failed handshake.
func (c *Conn) fault(err error) *Fault {
	fault := &Fault{Host: c.config.Host, Phase: c.log.current()}
	defer c.Abort(err)
	if known, ok := errors.AsType[permanentError](err); ok {
		fault.Permanent, fault.Err = true, known.error
		return fault
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		fault.Err = fmt.Errorf("no progress in %v while %s%s", patience, fault.Phase, c.log.lastWords())
		return fault
	}
	_ = c.Close() // the pipe broke, and the command's end says why
	fault.Err = c.Err()
	switch code := c.cmd.ProcessState.ExitCode(); {
	case len(c.config.Command) == 0 && code == 255:
		if advice := sshAdvice(c.config.Host, c.log.all()); advice != "" {
			fault.Permanent, fault.Err = true, fmt.Errorf("%w; %s", fault.Err, advice)
		}
	case code < 0 || code > 128: // killed, here or there
	case len(c.config.Command) > 0 && c.Platform == (Platform{}): // a scheduler or daemon that may come back
	default: // the machine was reached, and could not install or run the agent
		fault.Permanent = true
	}
	return fault
}
