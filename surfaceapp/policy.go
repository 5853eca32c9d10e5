package surfaceapp

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

// A Policy decides whether a request may reach any route. A nil denial lets
// it in, and user, which may be empty, becomes the handlers' [surface.Caller].User.
// A policy runs before a WebSocket upgrade, and concurrently.
type Policy func(*http.Request) (user string, denial *Denial)

// A Denial is the HTTP answer to a request that a [Policy] turns away.
type Denial struct {
	Status  int    // default 403
	Message string // sent as plain text
}

// Local describes the default policy, made for a program that acts with its
// user's authority. The zero value admits only that user's own processes, and
// only pages that the program served itself.
type Local struct {
	// AllowedOrigins are further origins, such as "https://ci.example.net" for
	// a proxy, whose host may appear in Host and whose pages may call.
	AllowedOrigins []string
	// TrustLoopback admits every process that can reach the port, whoever owns it.
	TrustLoopback bool
}

// Policy returns the policy, or an error that names a malformed origin.
//
// Host must be a loopback name or belong to an allowed origin (else 421), which
// defeats DNS rebinding. Origin must be absent, the same origin or allowed
// (else 403). The kernel must say that the peer is a process of this user
// (else 403).
func (l Local) Policy() (Policy, error) {
	allowed := make([]*url.URL, len(l.AllowedOrigins))
	for i, origin := range l.AllowedOrigins {
		var err error
		if allowed[i], err = ParseOrigin(origin); err != nil {
			return nil, err
		}
	}
	return localPolicy{allowed: allowed, trustLoopback: l.TrustLoopback}.check, nil
}

type localPolicy struct {
	allowed       []*url.URL
	trustLoopback bool
}

func (p localPolicy) check(r *http.Request) (string, *Denial) { return "", p.deny(r) }

func (p localPolicy) deny(r *http.Request) *Denial {
	loopback := IsLoopback((&url.URL{Host: r.Host}).Hostname())
	if !loopback && !slices.ContainsFunc(p.allowed, func(o *url.URL) bool { return servesHost(o, r.Host) }) {
		return &Denial{http.StatusMisdirectedRequest, fmt.Sprintf("the host %q is not a loopback name and belongs to no allowed origin", r.Host)}
	}
	for _, origin := range r.Header.Values("Origin") {
		if !p.admits(origin, r, loopback) {
			return &Denial{http.StatusForbidden, fmt.Sprintf("the origin %q is not allowed", origin)}
		}
	}
	if p.trustLoopback {
		return nil
	}
	switch uid, err := PeerUID(r); {
	case err != nil:
		return &Denial{http.StatusForbidden, "cannot tell which user is connecting: " + err.Error()}
	case uid != os.Geteuid():
		return &Denial{http.StatusForbidden, "this service belongs to another user of this machine"}
	}
	return nil
}

func (p localPolicy) admits(origin string, r *http.Request, loopback bool) bool {
	o, err := ParseOrigin(origin)
	if err != nil {
		return false
	}
	// Behind a proxy only the list knows the scheme: the http twin of an
	// allowed https origin is somebody else's page.
	if loopback && servesHost(o, r.Host) && (o.Scheme == "https") == (r.TLS != nil) {
		return true
	}
	return slices.ContainsFunc(p.allowed, func(a *url.URL) bool { return a.Scheme == o.Scheme && a.Host == o.Host })
}

// servesHost reports whether a Host header names the origin.
func servesHost(origin *url.URL, host string) bool {
	return origin.Host == canonicalHost(origin.Scheme, host)
}

func canonicalHost(scheme, host string) string {
	return strings.TrimSuffix(strings.ToLower(host), ":"+defaultPort(scheme))
}

func defaultPort(scheme string) string {
	if scheme == "https" {
		return "443"
	}
	return "80"
}

// ParseOrigin parses "http://host:port" or "https://host:port" into the form
// that browsers send: lower case, with no default port and no final slash.
func ParseOrigin(origin string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(origin))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || strings.Contains(u.Host, "*") ||
		u.User != nil || (u.Path != "" && u.Path != "/") || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("%q is not an origin: write a scheme, a host and an optional port, as in http://127.0.0.1:8080", origin)
	}
	return &url.URL{Scheme: u.Scheme, Host: canonicalHost(u.Scheme, u.Host)}, nil
}

// IsLoopback reports whether a host name, without a port, is "localhost" or a
// loopback address. It asks no resolver.
func IsLoopback(hostname string) bool {
	if addr, err := netip.ParseAddr(hostname); err == nil {
		return addr.IsLoopback()
	}
	return strings.EqualFold(hostname, "localhost")
}

// Listen binds the address of an http origin. It refuses any but a loopback one.
func Listen(origin string) (net.Listener, error) {
	u, err := ParseOrigin(origin)
	if err != nil {
		return nil, err
	}
	host, port := u.Hostname(), u.Port()
	if u.Scheme != "http" || !IsLoopback(host) {
		return nil, fmt.Errorf("cannot listen on %s: only http on a loopback address is served; put a proxy in front for anything else", u)
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if port == "" {
		port = defaultPort(u.Scheme)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}
