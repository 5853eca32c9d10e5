package httpapi

import (
	"io"
	"net/http"

	"github.com/odu-ci/odu/surface"
)

// Codes of [surface.Refuse] that get a status of their own, beside the framework's.
const (
	CodeNotFound = "not_found" // 404
	CodeConflict = "conflict"  // 409
)

var refusalStatus = map[string]int{
	surface.CodeBadInput:        http.StatusBadRequest,
	surface.CodeNoAttachments:   http.StatusBadRequest,
	surface.CodeUnauthenticated: http.StatusUnauthorized,
	surface.CodeForbidden:       http.StatusForbidden,
	surface.CodeUnknownMember:   http.StatusNotFound,
	CodeNotFound:                http.StatusNotFound,
	CodeConflict:                http.StatusConflict,
	surface.CodeIncompatible:    http.StatusConflict,
	surface.CodeLimit:           http.StatusTooManyRequests,
}

// statusOf lets a declared refusal choose its status, with a method HTTPStatus() int.
func statusOf(failure *surface.Error) int {
	switch failure.Kind {
	case surface.Fault:
		return http.StatusInternalServerError
	case surface.Transport:
		return http.StatusServiceUnavailable
	case surface.Refused:
	}
	if own, ok := failure.Unwrap().(interface{ HTTPStatus() int }); ok {
		if status := own.HTTPStatus(); status >= 400 && status < 600 {
			return status
		}
	}
	if status, known := refusalStatus[failure.Code]; known {
		return status
	}
	return http.StatusUnprocessableEntity
}

func writeError(w http.ResponseWriter, err error) {
	failure := surface.Classify(err)
	status := statusOf(failure)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, status, failure.JSON())
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client may have gone
	_, _ = io.WriteString(w, "\n")
}
