package surfaceapp

import (
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/coder/websocket"

	"github.com/odu-ci/odu/surface"
)

// A browser can neither add a header to an upgrade nor read the status of a
// refused one. So it offers these subprotocols, and learns of a refusal from a close code.
const (
	browserProtocol = "surface"
	tokenProtocol   = "surface.bearer." // followed by the token in unpadded base64url
)

const (
	closeStale   websocket.StatusCode = 4001 // the page was loaded from an earlier server process
	closeRefused websocket.StatusCode = 4401 // stands for a 401
	closeExpired websocket.StatusCode = 4402 // the credential was good, and no longer is

	maxCloseReason = 123 // bytes
)

func (h *handler) serveWebSocket(w http.ResponseWriter, r *http.Request) {
	protocols := offeredProtocols(r)
	caller, denial := h.identify(withBrowserToken(r, protocols), "websocket")
	fromBrowser := slices.Contains(protocols, browserProtocol)
	if denial != nil && (denial.Status != http.StatusUnauthorized || !fromBrowser) {
		denial.write(w, r)
		return
	}
	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		Subprotocols:       []string{browserProtocol},
		InsecureSkipVerify: true, // ServeHTTP has checked the origin
	})
	if err != nil {
		return // Accept has answered
	}
	conn := newMessageConn(ws)
	defer conn.Close()
	if denial != nil {
		closeWith(ws, closeRefused, denial.Message)
		return
	}
	if pid := r.URL.Query().Get("pid"); pid != "" && pid != surface.ProcessID() {
		closeWith(ws, closeStale, "the server has restarted")
		return
	}

	err = h.srv.ServeConn(r.Context(), keptOpen{conn}, h.exposure(caller), caller)
	switch {
	case err == nil, errors.Is(err, surface.ErrServerClosed):
	case errors.Is(err, surface.ErrFrameTooLarge):
		closeWith(ws, websocket.StatusMessageTooBig, "the frame is too large")
	case caller.Err() != nil:
		closeWith(ws, closeExpired, caller.Err().Error())
	default:
		h.srv.Logger().Warn("link ended", "link", caller.Link, "error", err)
	}
}

func offeredProtocols(r *http.Request) []string {
	list := strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ",")
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}

// withBrowserToken moves a token from the subprotocols to where a policy looks for one.
func withBrowserToken(r *http.Request, protocols []string) *http.Request {
	for _, protocol := range protocols {
		encoded, found := strings.CutPrefix(protocol, tokenProtocol)
		token, err := base64.RawURLEncoding.DecodeString(encoded)
		if found && err == nil {
			r = r.Clone(r.Context())
			r.Header.Set("Authorization", "Bearer "+string(token))
			break
		}
	}
	return r
}

func closeWith(ws *websocket.Conn, code websocket.StatusCode, reason string) {
	reason = reason[:min(len(reason), maxCloseReason)]
	_ = ws.Close(code, strings.ToValidUTF8(reason, "")) // the peer is told, or has gone
}

// keptOpen leaves closing to serveWebSocket, which can then say why.
type keptOpen struct{ *messageConn }

func (keptOpen) Close() error { return nil }
