package logfile

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
)

const (
	blockSize = 256 << 10 // stays in the processor's cache between passes
	// MaxLine is the longest line that is read in one piece.
	MaxLine = 8 << 20
	// pieceOverlap is repeated from one piece of a longer line to the next, so
	// that no word is lost to the cut.
	pieceOverlap = 4 << 10
)

var newline = []byte{'\n'}

// A Position is the start of a line. The zero value is the start of the log.
type Position struct {
	Line   int64 `json:"line"`
	Offset int64 `json:"offset"`
}

// A Block is a run of whole lines, or a piece of one longer than MaxLine.
type Block struct {
	// Data is valid until the next block is read.
	Data []byte
	// Start is where Data's first line starts.
	Start Position
	// Offset is that of Data: past Start.Offset only after a line's first piece.
	Offset int64
}

// Blocks reads the log from a line's start to the end it has now, in bounded memory.
func Blocks(ctx context.Context, path string, from Position) iter.Seq2[Block, error] {
	return func(yield func(Block, error) bool) {
		f, size, err := openLog(path)
		if f == nil {
			if err != nil {
				yield(Block{}, err)
			}
			return
		}
		defer f.Close()
		block := Block{Start: Position{max(1, from.Line), from.Offset}, Offset: from.Offset}
		var buf []byte
		for want := int64(blockSize); block.Offset < size; {
			want = min(want, size-block.Offset)
			if int64(len(buf)) < want {
				buf = make([]byte, want)
			}
			n, err := f.ReadAt(buf[:want], block.Offset)
			if errors.Is(err, io.EOF) {
				size, err = block.Offset+int64(n), nil // the log has become shorter
			}
			if err := errors.Join(err, ctx.Err()); err != nil {
				yield(Block{}, err)
				return
			}
			block.Data = buf[:n]
			lines, step := bytes.Count(block.Data, newline), n
			switch {
			case block.Offset+int64(n) == size: // the end needs no newline
			case lines > 0: // a line that is cut is left for the next block
				step = bytes.LastIndexByte(block.Data, '\n') + 1
				block.Data, want = buf[:step], blockSize
			case want < MaxLine: // not even one line fits
				want = min(want*4, MaxLine)
				continue
			default: // a piece of a very long line
				step -= pieceOverlap
			}
			if !yield(block, nil) {
				return
			}
			block.Offset += int64(step)
			if lines > 0 {
				block.Start = Position{block.Start.Line + int64(lines), block.Offset}
			}
		}
	}
}

// advance returns the rest of the block from Data[i], which starts a line.
func (b Block) advance(i int) Block {
	if i == 0 {
		return b
	}
	offset := b.Offset + int64(i)
	return Block{b.Data[i:], Position{b.Start.Line + int64(bytes.Count(b.Data[:i], newline)), offset}, offset}
}

// Take finds the line that holds text[i], where text is Data after
// StripEscapes. It returns the block from that line on, the line of text
// without its newline, and the index in text at which the next one starts.
func (b Block) Take(text []byte, i int) (rest Block, line []byte, end int) {
	start, end := LineStart(text, i), lineEnd(text, i)
	line = bytes.TrimSuffix(text[start:end], newline)
	if len(text) != len(b.Data) {
		start = skipLines(b.Data, int64(bytes.Count(text[:start], newline)))
	}
	return b.advance(start), line, end
}

// Next returns the block without its first line.
func (b Block) Next() Block { return b.advance(lineEnd(b.Data, 0)) }

// lineEnd returns the index after the line that holds data[i] and its newline.
func lineEnd(data []byte, i int) int {
	if n := bytes.IndexByte(data[i:], '\n'); n >= 0 {
		return i + n + 1
	}
	return len(data)
}

// LineStart returns the index at which the line that holds data[i] starts.
func LineStart(data []byte, i int) int { return bytes.LastIndexByte(data[:i], '\n') + 1 }

// Locate returns where a line starts. Past the end it returns the last line.
func Locate(ctx context.Context, path string, line int64) (Position, error) {
	return find(ctx, path, func(b Block) int {
		if line-b.Start.Line > int64(bytes.Count(b.Data, newline)) {
			return len(b.Data)
		}
		return skipLines(b.Data, line-b.Start.Line)
	})
}

// LineAt returns the line that holds the byte at offset. Past the end it
// returns the last line.
func LineAt(ctx context.Context, path string, offset int64) (Position, error) {
	return find(ctx, path, func(b Block) int {
		inside := min(offset-b.Offset, int64(len(b.Data)))
		return int(max(0, inside))
	})
}

// find returns the line of the first index that lies inside its block.
func find(ctx context.Context, path string, index func(Block) int) (Position, error) {
	var last Block
	for b, err := range Blocks(ctx, path, Position{}) {
		if err != nil {
			return Position{}, err
		}
		if i := index(b); i < len(b.Data) {
			return b.advance(LineStart(b.Data, i)).Start, nil
		}
		last = b
	}
	if len(last.Data) == 0 {
		return Position{Line: 1}, nil
	}
	return last.advance(LineStart(last.Data, len(last.Data)-1)).Start, nil
}

// skipLines returns the index after n newlines, which data must have.
func skipLines(data []byte, n int64) (i int) {
	for ; n > 0; n-- {
		i += bytes.IndexByte(data[i:], '\n') + 1
	}
	return i
}
