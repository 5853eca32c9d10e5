package surface

import (
	"fmt"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// VersionHeader is the request header in which a client states the version of
// the surface that it was built with. Typed calls and verbs send it by themselves.
// A server of another major version refuses with [CodeIncompatible]; a request without it is admitted.
const VersionHeader = "surface-version"

// ClientVersion makes a client state that version in its untyped calls too, and
// makes [Client.Connect] ask whether the server accepts it.
func ClientVersion(version string) ClientOption { return func(c *Client) { c.version = version } }

// A versionClaim is the version that a request states, of the surface that it goes to.
type versionClaim struct {
	sibling string
	header  string // encoded; empty if there is no claim
}

// versionClaim is that of a request to m, which is nil in an untyped call.
func (c *Client) versionClaim(m *Member) versionClaim {
	switch {
	case m != nil:
		return versionClaim{c.sibling, m.surface.versionHeader}
	case c.version != "" && c.sibling == "":
		return versionClaim{header: encodeHeader(VersionHeader, c.version)}
	}
	return versionClaim{}
}

// versionHeader returns the header that x must send. The server at the end of
// a link never changes, so a claim that it has accepted is not repeated.
func (l *link) versionHeader(x *exchange) string {
	accepted := l.accepted.Load()
	if accepted != nil && *accepted == x.claim {
		x.claim = versionClaim{}
	}
	return x.claim.header
}

// noteAccepted is called when x has had an answer or an item.
func (l *link) noteAccepted(x *exchange) {
	if x.claim.header != "" {
		l.accepted.Store(new(x.claim))
		x.claim = versionClaim{}
	}
}

// checkVersion refuses a client of another major version. Such a client may
// still ask who the server is, so of the reserved members only Live checks.
func (r *request) checkVersion() error {
	if r.member.surface == system && r.member != Live.Member {
		return nil
	}
	stated, served := r.header(VersionHeader), r.surface.version
	if stated == "" || served == "" || wire.MajorVersion(stated) == wire.MajorVersion(served) {
		return nil
	}
	return frameworkRefusal(CodeIncompatible, fmt.Sprintf(
		"this client speaks version %.40q of %s, and the server %q; upgrade the older of the two",
		stated, r.surface.name, served))
}
