package surfaceapp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/coder/websocket"

	"github.com/odu-ci/odu/surface"
)

// A DialOption adjusts [Dial] or [DialSocket].
type DialOption func(*dialer)

// WithHeader sends an HTTP header with the upgrade, such as the credential
// that a server's own [Policy] asks for.
func WithHeader(name, value string) DialOption {
	return func(d *dialer) { d.header.Add(name, value) }
}

// WithToken sends a bearer token with the upgrade. Token is asked at each dial, so it can give a fresh one.
func WithToken(token func(context.Context) (string, error)) DialOption {
	return func(d *dialer) { d.token = token }
}

// CheckHandshake shows check the headers of the server's upgrade answer before
// anything is sent. Its error fails the dial.
func CheckHandshake(check func(http.Header) error) DialOption {
	return func(d *dialer) { d.check = check }
}

// Dial connects to the [Handler] at a base URL such as "http://127.0.0.1:8080".
// Give it the prefix too, if the handler is mounted under one. An answer of 401
// is a refusal with [surface.CodeUnauthenticated].
func Dial(base string, opts ...DialOption) surface.Dialer {
	return newDialer(base, base, &http.Transport{Proxy: http.ProxyFromEnvironment}, opts)
}

// DialSocket connects to the [Handler] that is served on a unix socket.
func DialSocket(path string, opts ...DialOption) surface.Dialer {
	return newDialer(path, "http://localhost", &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", path)
		},
	}, opts)
}

type dialer struct {
	name, base string
	client     *http.Client
	header     http.Header
	token      func(context.Context) (string, error)
	check      func(http.Header) error
}

func newDialer(name, base string, transport *http.Transport, opts []DialOption) surface.Dialer {
	transport.MaxIdleConnsPerHost = -1 // a refused upgrade leaves nothing open
	d := &dialer{name: name, base: base, client: &http.Client{Transport: transport}, header: http.Header{}}
	for _, opt := range opts {
		opt(d)
	}
	return d.dial
}

func (d *dialer) dial(ctx context.Context) (io.ReadWriteCloser, error) {
	u, err := url.Parse(d.base)
	if err != nil || u.Host == "" {
		return nil, fmt.Errorf("%q is not a URL such as http://127.0.0.1:8080", d.base)
	}
	u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, RPCPath), "/") + RPCPath
	header, err := d.upgradeHeader(ctx)
	if err != nil {
		return nil, err
	}
	options := &websocket.DialOptions{HTTPClient: d.client, HTTPHeader: header}
	ws, resp, err := websocket.Dial(ctx, u.String(), options) //nolint:bodyclose // the library owns the body
	if err != nil {
		return nil, d.explain(resp, err)
	}
	conn := newMessageConn(ws)
	if d.check != nil {
		if err := d.check(resp.Header); err != nil {
			_ = conn.Close() // the check's error is the one to tell
			return nil, err
		}
	}
	return conn, nil
}

// explain replaces the library's nested messages by the cause.
func (d *dialer) explain(resp *http.Response, err error) error {
	if resp == nil || resp.StatusCode == http.StatusSwitchingProtocols {
		if cause, ok := errors.AsType[*url.Error](err); ok {
			return cause.Err
		}
		return err
	}
	answer := fmt.Sprintf("%s answered %s", d.name, resp.Status)
	explained := strings.HasPrefix(resp.Header.Get("Content-Type"), "text/plain") && resp.Body != nil
	if explained {
		reason, _ := io.ReadAll(io.LimitReader(resp.Body, 300)) // the status is enough without it
		answer += fmt.Sprintf(": %q", strings.TrimSpace(string(reason)))
	}
	switch {
	case resp.StatusCode == http.StatusUnauthorized:
		return surface.Refuse(surface.CodeUnauthenticated, "%s", answer)
	case explained:
		return errors.New(answer)
	}
	return errors.New(answer + " and serves no surface")
}

func (d *dialer) upgradeHeader(ctx context.Context) (http.Header, error) {
	if d.token == nil {
		return d.header, nil
	}
	token, err := d.token(ctx)
	if err != nil {
		return nil, fmt.Errorf("get a token: %w", err)
	}
	header := d.header.Clone()
	token = strings.TrimSpace(token) // one read from a file ends in a newline
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return header, nil
}
