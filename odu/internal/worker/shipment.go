package worker

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/surface"
)

// Pieces in flight keep a distant link full, and bound memory on both sides.
const (
	pieceSize      = 256 << 10
	piecesInFlight = 8
)

// ship sends the content that a host lacks.
func (l *Link) ship(ctx context.Context, spec Spec, has workspace.Inventory, narrate io.Writer) error {
	fmt.Fprintf(narrate, "sending the host what it lacks of %.7s\n", spec.Content.ContentSHA)
	calls, callCtx := errgroup.WithContext(ctx)
	calls.SetLimit(piecesInFlight)
	var total uint64
	err := spec.Store.Ship(callCtx, spec.Env, spec.Content, has, func(part string) io.WriteCloser {
		var offset int64
		send := writerFunc(func(p []byte) error {
			for data := range slices.Chunk(p, pieceSize) {
				in := piece{part, offset, slices.Clone(data)}
				offset, total = offset+int64(len(data)), total+uint64(len(data))
				calls.Go(func() error {
					_, err := putPiece.Call(callCtx, l.client, in)
					return err
				})
			}
			return context.Cause(callCtx)
		})
		return flusher{bufio.NewWriterSize(send, pieceSize)}
	})
	if sendErr := calls.Wait(); sendErr != nil {
		return sendErr
	} else if err != nil {
		return fmt.Errorf("pack the content: %w", err)
	}
	fmt.Fprintf(narrate, "sent %s\n", humanize.Bytes(total))
	_, err = endPieces.Call(ctx, l.client, surface.Empty{})
	return err
}

type flusher struct{ *bufio.Writer }

func (f flusher) Close() error { return f.Flush() }

// shipment is the host's side: where pieces go until the last has come.
type shipment struct {
	dir  string
	done chan struct{}
}

var errNoShipment = errors.New("the host did not ask for content")

func (s *server) receive(ctx context.Context, l *lane, has workspace.Inventory, dir string) error {
	sh := &shipment{dir, make(chan struct{})}
	s.mu.Lock()
	s.shipment = sh
	s.mu.Unlock()
	if err := l.send(laneEvent{Lacks: &has}); err != nil {
		return err
	}
	select {
	case <-sh.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *server) putPiece(_ context.Context, in piece) (surface.Empty, error) {
	s.mu.Lock()
	sh := s.shipment
	s.mu.Unlock()
	if sh == nil {
		return surface.Empty{}, plainly(errNoShipment)
	}
	file, err := os.OpenFile(filepath.Join(sh.dir, filepath.Base(in.Part)), os.O_WRONLY|os.O_CREATE, 0o600)
	if err == nil {
		_, err = file.WriteAt(in.Data, in.Offset)
		err = errors.Join(err, file.Close())
	}
	return surface.Empty{}, plainly(err)
}

func (s *server) endPieces(context.Context, surface.Empty) (surface.Empty, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shipment == nil {
		return surface.Empty{}, plainly(errNoShipment)
	}
	close(s.shipment.done)
	s.shipment = nil
	return surface.Empty{}, nil
}
