// Package codec stores numbers and strings in files that are checked when they are read.
// A run that reuses everything reads a hundred thousand paths, which need not be UTF-8, so JSON does not serve.
package codec

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"unsafe"
)

// version is in each file. Raise it when a layout or the meaning of a record changes: older files then count as lost.
const version = 5

// ErrDamaged says that a file is cut short, altered, or of another version.
var ErrDamaged = errors.New("the file is damaged")

// Writer gathers a file. The zero value is ready, for one goroutine.
type Writer struct{ data []byte }

// Grow makes room for so many more bytes.
func (w *Writer) Grow(bytes int) { w.data = slices.Grow(w.data, bytes) }

// Uint adds a number.
func (w *Writer) Uint(n uint64) { w.data = binary.AppendUvarint(w.data, n) }

// Int adds a number that is not negative.
func (w *Writer) Int(n int) { w.Uint(uint64(n)) }

// Bool adds a flag.
func (w *Writer) Bool(b bool) {
	if b {
		w.Uint(1)
	} else {
		w.Uint(0)
	}
}

// String adds any bytes.
func (w *Writer) String(s string) {
	w.Int(len(s))
	w.data = append(w.data, s...)
}

// WriteFile stores what was added. It does not sync: a file that a crash tears fails its check.
func (w *Writer) WriteFile(path string) error {
	w.data = append(w.data, version)
	w.data = binary.LittleEndian.AppendUint32(w.data, crc32.ChecksumIEEE(w.data))
	return os.WriteFile(path, w.data, 0o600)
}

// Reader gives values back in the order in which they were added. Past the end it gives zeros.
type Reader struct{ data []byte }

// ReadFile loads and checks a file.
func ReadFile(path string) (*Reader, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	end := len(data) - crc32.Size
	if end < 1 || data[end-1] != version || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, ErrDamaged
	}
	return &Reader{data[:end-1]}, nil
}

// Uint reads a number.
func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint(r.data)
	r.data = r.data[max(size, 0):]
	return n
}

// Int reads a number.
func (r *Reader) Int() int { return int(r.Uint()) }

// Count reads how many items follow, each of which takes at least a byte.
func (r *Reader) Count() int {
	n := r.Uint()
	return int(min(n, uint64(len(r.data))))
}

// Bool reads a flag.
func (r *Reader) Bool() bool { return r.Uint() != 0 }

// String reads a string. It shares the file's bytes, which nothing changes.
func (r *Reader) String() string {
	size := r.Count()
	s := unsafe.String(unsafe.SliceData(r.data), size)
	r.data = r.data[size:]
	return s
}
