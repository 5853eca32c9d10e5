package worker

import (
	"context"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/odu-ci/odu/odu/internal/repo/mirror"
	"github.com/odu-ci/odu/surface"
)

// serveContent answers a remote worker that lacks some of the lane's content, until the link ends.
func (l *Link) serveContent(spec Spec, narrate io.Writer) {
	srv := surface.NewServer(contentSurface)
	fetchContent.Serve(srv, func(ctx context.Context, has mirror.Inventory, send func(filePiece) error) error {
		fmt.Fprintf(narrate, "sending the host what it lacks of %.7s\n", spec.Content.ContentSHA)
		var sent uint64
		counted := func(piece filePiece) error {
			sent += uint64(len(piece))
			return send(piece)
		}
		open := func(name string) io.WriteCloser { return sendFile(counted, name) }
		if err := spec.Store.Ship(ctx, spec.Env, spec.Content, has, open); err != nil {
			return plainly(fmt.Errorf("pack the content: %w", err))
		}
		fmt.Fprintf(narrate, "sent %s\n", humanize.Bytes(sent))
		return nil
	})
	_ = srv.ServeConn(l.ctx, l.back, surface.Expose(fetchContent), onlyPeer) // the link's end says more
}

// fetch asks the coordinator for what this host lacks, and puts those files in dir.
func (s *server) fetch(ctx context.Context, has mirror.Inventory, dir string) error {
	client := connectOnce(s.back)
	defer client.Close()
	return inOwnWords(receiveFiles(fetchContent.Scan(ctx, client, has), createIn(dir)))
}
