package logfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"
)

// A Page is the bytes of a log from Offset up to NextOffset.
type Page struct {
	Data                     []byte
	Offset, NextOffset, Size int64
}

// Read returns up to limit bytes from offset, which counts from the end when it
// is negative. An offset outside the log is moved to its nearer end.
//
// A text page never splits a character: it starts after one that offset cuts,
// and ends before one that limit cuts, unless it would then be empty. While the
// log is open, a character whose last bytes have not come is left for later.
// Bytes that are not UTF-8 are returned as they are.
func Read(path string, offset, limit int64, text, open bool) (Page, error) {
	f, size, err := openLog(path)
	if f == nil {
		return Page{}, err
	}
	defer f.Close()
	if offset < 0 {
		offset = max(0, size+offset)
	}
	offset = min(offset, size)
	limit = max(0, min(limit, size-offset))

	const margin = 2 * utf8.UTFMax
	base := max(0, offset-margin)
	data, err := readRange(f, base, min(size, offset+limit+margin))
	if err != nil {
		return Page{}, err
	}
	start := min(int(offset-base), len(data))
	end := min(start+int(limit), len(data))
	if text && start < end {
		start, end = wholeChars(data, start, end, open)
	}
	return Page{Data: data[start:end], Offset: base + int64(start), NextOffset: base + int64(end), Size: size}, nil
}

// wholeChars moves the bounds of a page within data to those of characters, as Read describes.
func wholeChars(data []byte, start, end int, open bool) (int, int) {
	if from, to := charAt(data, start); from < start {
		start = to
	}
	end = max(end, start)
	if end < len(data) {
		from, to := charAt(data, end)
		end = from
		if end == start {
			end = to
		}
	}
	if open {
		for i := max(start, len(data)-utf8.UTFMax+1); i < end; i++ {
			if !utf8.FullRune(data[i:]) {
				end = i
			}
		}
	}
	return start, end
}

// Send gives send up to limit bytes from offset, in parts that it must not keep.
func Send(path string, offset, limit int64, send func([]byte) error) error {
	f, size, err := openLog(path)
	if f == nil {
		return err
	}
	defer f.Close()
	part := io.NewSectionReader(f, offset, max(0, min(limit, size-offset)))
	buffer := make([]byte, 128<<10)
	for {
		n, err := part.Read(buffer)
		if n > 0 {
			if err := send(buffer[:n]); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// charAt returns the bounds of the character, or the invalid byte, that holds data[i].
func charAt(data []byte, i int) (from, to int) {
	for from = i; from > 0 && from > i-utf8.UTFMax+1 && !utf8.RuneStart(data[from]); {
		from--
	}
	if _, n := utf8.DecodeRune(data[from:]); from+n > i {
		return from, from + n
	}
	return i, i + 1
}

// openLog returns no file and no error for a log that was never written to.
func openLog(path string) (*os.File, int64, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err != nil {
		f.Close()
		return nil, 0, err
	}
	return f, info.Size(), nil
}

func readRange(f *os.File, from, to int64) ([]byte, error) {
	data := make([]byte, to-from)
	n, err := f.ReadAt(data, from)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}
