package worker

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

// maxSilence is how long a remote worker goes on without a byte from its coordinator. A link that
// freezes, unlike one that breaks, would otherwise leave recipes and leases for ever. Tests shorten it.
var maxSilence = 20 * time.Second

var errSilence = errors.New("the other end has gone silent")

// A duplex makes two connections of a remote link, since a Surface streams only from its server.
// The worker is the server on forth, and the coordinator on back.
//
// A frame is a byte that names the connection, four bytes of length, and the data.
// Each end sends empty frames to show that it is there.
type duplex struct {
	forth, back *channel

	conn    io.ReadWriter
	silence *time.Timer
	limit   time.Duration
	ended   chan struct{} // closed when nothing more can be read
	err     error         // why, once it is
	ending  sync.Once

	writing sync.Mutex
	frame   []byte
}

// newDuplex reads conn until that fails, or is silent for the limit. Its caller closes conn.
func newDuplex(conn io.ReadWriter, limit time.Duration) *duplex {
	d := &duplex{conn: conn, limit: limit, ended: make(chan struct{})}
	d.forth, d.back = d.newChannel(0), d.newChannel(1)
	d.silence = time.AfterFunc(limit, func() { d.end(errSilence) })
	go func() { d.end(d.deliver()) }()
	go d.showLife(maxSilence / 4)
	return d
}

func (d *duplex) end(cause error) {
	d.ending.Do(func() {
		d.err = cause
		close(d.ended)
		d.forth.incoming.CloseWithError(cause)
		d.back.incoming.CloseWithError(cause)
	})
}

// Read counts any byte as a sign of life, so that a slow link is not taken for a frozen one.
func (d *duplex) Read(p []byte) (int, error) {
	n, err := d.conn.Read(p)
	d.silence.Reset(d.limit)
	return n, err
}

func (d *duplex) deliver() error {
	defer d.silence.Stop()
	in := bufio.NewReaderSize(d, 64<<10)
	channels := []*channel{d.forth, d.back}
	var header [5]byte
	data := make([]byte, 64<<10)
	for {
		if _, err := io.ReadFull(in, header[:]); err != nil {
			return err
		}
		if int(header[0]) >= len(channels) {
			return fmt.Errorf("something else wrote %q into the link", header)
		}
		for left := int(binary.BigEndian.Uint32(header[1:])); left > 0; {
			n, err := in.Read(data[:min(left, len(data))])
			if err != nil {
				return err
			}
			_, _ = channels[header[0]].incoming.Write(data[:n]) // a closed connection drops it
			left -= n
		}
	}
}

func (d *duplex) showLife(every time.Duration) {
	for {
		select {
		case <-time.After(every):
			_, _ = d.forth.Write(nil) // reading tells when the link is gone
		case <-d.ended:
			return
		}
	}
}

// channel is one of a duplex's connections. Closing it does not reach the other end.
type channel struct {
	*io.PipeReader
	incoming *io.PipeWriter
	duplex   *duplex
	id       byte
}

func (d *duplex) newChannel(id byte) *channel {
	reader, writer := io.Pipe()
	return &channel{PipeReader: reader, incoming: writer, duplex: d, id: id}
}

func (c *channel) Write(p []byte) (int, error) {
	d := c.duplex
	d.writing.Lock()
	defer d.writing.Unlock()
	d.frame = append(d.frame[:0], c.id)
	d.frame = binary.BigEndian.AppendUint32(d.frame, uint32(len(p)))
	d.frame = append(d.frame, p...)
	if _, err := d.conn.Write(d.frame); err != nil {
		return 0, err
	}
	return len(p), nil
}
