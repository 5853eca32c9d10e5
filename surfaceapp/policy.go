package surfaceapp

import (
	"cmp"
	"net/http"
	"os"
	"strings"

	"github.com/odu-ci/odu/surface"
)

// A Policy says who sent a request, or turns it away. It runs concurrently, after
// the checks of Host and Origin and before any route or WebSocket upgrade.
//
// It fills in what it knows of the caller's User, Principal, Expires and Revoked,
// and the handler adds the rest. Requests and WebSockets end when their caller
// expires or is revoked.
type Policy func(*http.Request) (surface.Caller, *Denial)

// A Denial is the HTTP answer to a request that is turned away.
type Denial struct {
	// Status is 403 unless set. Answer 401 when another credential would help:
	// clients then stop dialling, and say that they are unauthenticated.
	Status  int
	Message string
	// Challenge is the WWW-Authenticate header of a 401. The default is "Bearer".
	Challenge string
}

// Local is the default policy, made for a program that acts with its user's
// authority. The kernel must say that the peer is a process of this user.
func Local(r *http.Request) (surface.Caller, *Denial) {
	uid, err := PeerUID(r)
	if err != nil {
		return surface.Caller{}, &Denial{Message: "cannot tell which user is connecting: " + err.Error()}
	}
	if uid != os.Geteuid() {
		return surface.Caller{}, &Denial{Message: "this service belongs to another user of this machine"}
	}
	return surface.Caller{}, nil
}

// Anyone is the policy that admits every process that can reach the port, whoever owns it.
func Anyone(*http.Request) (surface.Caller, *Denial) { return surface.Caller{}, nil }

// BearerToken returns the token of a request's Authorization header, or "".
// In a [Policy] it also finds the token that a browser sends with its WebSocket.
func BearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// write answers in plain text, except that a program which calls a route gets a 401 as it gets other refusals.
func (d *Denial) write(w http.ResponseWriter, r *http.Request) {
	status := cmp.Or(d.Status, http.StatusForbidden)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", cmp.Or(d.Challenge, "Bearer"))
	}
	if status != http.StatusUnauthorized || r.URL.Path == RPCPath {
		http.Error(w, d.Message, status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(surface.Refuse(surface.CodeUnauthenticated, "%s", d.Message).JSON()) // the client may have gone
}
