package worker

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
)

// A filePiece is one item of a stream of files, which is how files cross a link in either direction.
// It is a file's name, a zero byte, and the file's next bytes. A piece with no such bytes ends its file.
// Surface sends such items as they are, and no faster than they are read.
type filePiece = []byte

// maxPiece bounds how long other calls on the link wait behind one piece.
const maxPiece = 256 << 10

// sendFile adds a file to a stream. Several may be open at once, each for one goroutine. Close ends it.
func sendFile(send func(filePiece) error, name string) io.WriteCloser {
	return &fileSender{send: send, header: append([]byte(name), 0)}
}

type fileSender struct {
	send          func(filePiece) error
	header, piece []byte
}

func (f *fileSender) Write(p []byte) (int, error) {
	for data := range slices.Chunk(p, maxPiece) {
		f.piece = append(append(f.piece[:0], f.header...), data...)
		if err := f.send(f.piece); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (f *fileSender) Close() error { return f.send(f.header) }

// receiveFiles writes each file of a stream to what create gives for its name, and closes that.
// The files are whole only if it returns nil.
func receiveFiles(pieces iter.Seq2[filePiece, error], create func(name string) (io.WriteCloser, error)) error {
	open := map[string]io.WriteCloser{}
	defer func() {
		for _, file := range open {
			_ = file.Close() // it is not whole, and the error says why
		}
	}()
	for piece, err := range pieces {
		if err != nil {
			return err
		}
		name, data, _ := bytes.Cut(piece, []byte{0})
		file := open[string(name)]
		if file == nil {
			file, err = create(string(name))
			if err != nil {
				return err
			}
			open[string(name)] = file
		}
		if len(data) > 0 {
			_, err = file.Write(data)
		} else {
			delete(open, string(name))
			err = file.Close()
		}
		if err != nil {
			return err
		}
	}
	if len(open) > 0 {
		return errors.New("the link's other end stopped in the middle of a file")
	}
	return nil
}

// createIn makes received files in one folder. No name leads out of it.
func createIn(dir string) func(name string) (io.WriteCloser, error) {
	return func(name string) (io.WriteCloser, error) {
		return os.OpenFile(filepath.Join(dir, filepath.Base(name)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

// writerFunc is called with every write that is not empty.
type writerFunc func([]byte) error

func (w writerFunc) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if err := w(p); err != nil {
		return 0, err
	}
	return len(p), nil
}
