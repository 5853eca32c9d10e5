package surfacemcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/stdio"
)

// lastAnswers is how long calls get to finish once the input has ended, so that
// a script can pipe requests in.
const lastAnswers = time.Second

// Serve speaks to one MCP client over in and out, usually the process's standard
// input and output, which nothing else may then use. It returns nil when in ends,
// and ctx's error when ctx does. Calls still open a second after the end of in
// are cancelled. A line that is not one JSON-RPC message, or is longer than
// [surface.MaxFrame], gets an error and ends nothing.
//
// All calls share client. One that loses its link fails and is not sent again;
// the next one redials.
func (s *Server) Serve(ctx context.Context, client *surface.Client, in io.Reader, out io.Writer) error {
	life, end := context.WithCancel(ctx)
	defer end()
	messages, feed := io.Pipe()
	defer messages.Close()
	p := &pipe{out: out, answered: make(chan struct{}, 1)}
	go func() { feed.CloseWithError(p.read(life, in, feed)) }()
	only := &sender{ctx: life, connect: func() (*surface.Client, func()) { return client, func() {} }}
	peer := s.newPeer(life, "", func(*mcp.RequestExtra) *sender { return only })
	return peer.Run(ctx, &mcp.IOTransport{Reader: messages, Writer: p, MaxLineLength: -1})
}

// ServeStdio is [Server.Serve] on the process's standard input and output. It
// calls [stdio.TakeStdout], so a stray print cannot break the protocol.
func (s *Server) ServeStdio(ctx context.Context, client *surface.Client) error {
	out, err := stdio.TakeStdout()
	if err != nil {
		return err
	}
	defer out.Close()
	return s.Serve(ctx, client, os.Stdin, out)
}

// A pipe stands between the client and the SDK, which would end the session at
// the first bad line, and drop every open answer at the end of the input.
type pipe struct {
	answered chan struct{}

	mu         sync.Mutex
	out        io.Writer
	unanswered int // calls; a cancelled one is never answered
}

func (p *pipe) read(ctx context.Context, in io.Reader, feed io.Writer) error {
	lines := bufio.NewReader(in)
	for {
		line, err := readLine(lines)
		text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(text) > 0 {
			if err := p.pass(text, len(line) > surface.MaxFrame, feed); err != nil {
				return err
			}
		}
		if err != nil {
			p.awaitAnswers(ctx)
			return err
		}
	}
}

// readLine keeps no more of a line than shows that it is too long.
func readLine(lines *bufio.Reader) (line []byte, err error) {
	for {
		part, err := lines.ReadSlice('\n')
		if len(line) <= surface.MaxFrame {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (p *pipe) pass(line []byte, tooLong bool, feed io.Writer) error {
	if tooLong {
		why := fmt.Sprintf("the message is larger than %d MiB", surface.MaxFrame>>20)
		return p.refuse(jsonrpc.CodeInvalidRequest, why)
	}
	if !json.Valid(line) {
		return p.refuse(jsonrpc.CodeParseError, "the line is not JSON; send one message on each line")
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		return p.refuse(jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message")
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		p.mu.Lock()
		p.unanswered++
		p.mu.Unlock()
	}
	_, err = feed.Write(append(line, '\n'))
	return err
}

func (p *pipe) refuse(code int, why string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err := fmt.Fprintf(p.out, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, why)
	return err
}

func (p *pipe) awaitAnswers(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lastAnswers)
	defer cancel()
	for {
		p.mu.Lock()
		unanswered := p.unanswered
		p.mu.Unlock()
		if unanswered <= 0 {
			return
		}
		select {
		case <-p.answered:
		case <-ctx.Done():
			return
		}
	}
}

// Write takes one whole message from the SDK. Only an answer has an id.
func (p *pipe) Write(message []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if bytes.HasPrefix(message, []byte(`{"jsonrpc":"2.0","id":`)) {
		p.unanswered--
		select {
		case p.answered <- struct{}{}:
		default:
		}
	}
	return p.out.Write(message)
}

// Close leaves the output to its owner.
func (p *pipe) Close() error { return nil }
