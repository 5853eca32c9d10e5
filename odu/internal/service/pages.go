package service

import (
	"cmp"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/odu-ci/odu/odu/api"
)

const maxPiece = 256 << 10

// sendAll sends content, which has this size, in pieces.
func sendAll(content io.Reader, size int64, send func([]byte) error) error {
	piece := make([]byte, min(size+1, maxPiece)) // a read into nothing would never see the end
	for {
		n, err := content.Read(piece)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := send(piece[:n]); err != nil {
			return err
		}
	}
}

func readPage(content io.ReaderAt, size int64, in api.PageOf) (api.FilePage, error) {
	offset := min(in.Offset, size)
	data := make([]byte, min(cmp.Or(in.Limit, api.DefaultLogPage), size-offset))
	if _, err := content.ReadAt(data, offset); err != nil && len(data) > 0 {
		return api.FilePage{}, err
	}
	page := api.FilePage{Offset: offset, Size: size, Data: data}
	// The limit may have cut a page's last character in two. It is then left for the next.
	mayCut := min(len(data)-1, utf8.UTFMax-1)
	if offset+int64(len(data)) == size {
		mayCut = 0
	}
	for cut := 0; cut <= mayCut && !in.Base64; cut++ {
		if text := data[:len(data)-cut]; utf8.Valid(text) {
			page.Text, page.Data = new(string(text)), nil
			data = text
			break
		}
	}
	page.NextOffset = offset + int64(len(data))
	page.EOF = page.NextOffset == size
	return page, nil
}
