package surfaceapp

import (
	"context"
	"errors"
	"io"

	"github.com/coder/websocket"
)

// messageConn is a WebSocket as the byte stream that a surface link wants.
// Each Write is one text message. It uses no contexts, which cost a timer or a
// goroutine per message: Close unblocks both directions.
type messageConn struct {
	ws      *websocket.Conn
	message io.Reader // the message being read, or nil
}

func newMessageConn(ws *websocket.Conn) *messageConn {
	ws.SetReadLimit(-1) // messages are streamed, and the link limits each frame
	return &messageConn{ws: ws}
}

func (c *messageConn) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if c.message == nil {
			_, c.message, err = c.ws.Reader(context.Background())
			if err != nil {
				break
			}
		}
		n, err = c.message.Read(p)
		// Only a bare io.EOF ends a message; a wrapped one is a cut connection.
		if err == io.EOF { //nolint:errorlint // see above
			c.message, err = nil, nil
		}
	}
	if err == nil {
		return n, nil
	}
	status := websocket.CloseStatus(err)
	if errors.Is(err, io.EOF) || status == websocket.StatusNormalClosure || status == websocket.StatusGoingAway {
		err = io.EOF
	}
	return 0, err // the library has not unmasked the bytes of a cut message
}

func (c *messageConn) Write(p []byte) (int, error) { return c.send(websocket.MessageText, p) }

// WriteBinary carries the frames that are not UTF-8, which only Go peers ask for.
func (c *messageConn) WriteBinary(p []byte) (int, error) { return c.send(websocket.MessageBinary, p) }

func (c *messageConn) send(kind websocket.MessageType, p []byte) (int, error) {
	if err := c.ws.Write(context.Background(), kind, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Close skips the closing handshake, which would cost every one-shot command a
// round trip and let a frozen peer hold up a shutdown.
func (c *messageConn) Close() error { return c.ws.CloseNow() }
