package githubtest

import (
	"net/http"
	"strconv"
	"time"
)

// Fault sees each request first, and reports whether it has answered it.
type Fault func(s *Server, w http.ResponseWriter, r *http.Request) bool

// Break makes the server misbehave from now on. nil mends it.
func (s *Server) Break(fault Fault) { s.update(func() { s.fault = fault }) }

// Down answers as a failing load balancer does, without JSON.
func Down(_ *Server, w http.ResponseWriter, _ *http.Request) bool {
	http.Error(w, "<html>Unicorn!</html>", http.StatusBadGateway)
	return true
}

// Unpushed answers as for a commit that GitHub does not have.
func Unpushed(_ *Server, w http.ResponseWriter, r *http.Request) bool {
	fail(w, http.StatusUnprocessableEntity, "No commit found for SHA: "+r.PathValue("sha"))
	return true
}

// Slow holds each request until release is closed. One whose client has gone is dropped.
func Slow(release <-chan struct{}) Fault {
	return func(_ *Server, _ http.ResponseWriter, r *http.Request) bool {
		select {
		case <-release:
			return false
		case <-r.Context().Done():
			return true
		}
	}
}

// Exhausted answers that the primary rate limit is used up for some whole seconds more.
func Exhausted(seconds int) Fault {
	return func(_ *Server, w http.ResponseWriter, _ *http.Request) bool {
		now := time.Now()
		w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(now.Unix()+int64(seconds), 10))
		fail(w, http.StatusForbidden, "API rate limit exceeded for user ID 1.")
		return true
	}
}

// Throttled answers with a secondary rate limit and Retry-After.
func Throttled(seconds int) Fault {
	return func(_ *Server, w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
		fail(w, http.StatusTooManyRequests, "You have exceeded a secondary rate limit.")
		return true
	}
}

// Once applies a fault to one request. The test fails if another comes within quiet.
func Once(fault Fault, quiet time.Duration) Fault {
	return func(s *Server, w http.ResponseWriter, r *http.Request) bool {
		s.update(func() { s.fault, s.quietTill = nil, time.Now().Add(quiet) })
		return fault(s, w, r)
	}
}
