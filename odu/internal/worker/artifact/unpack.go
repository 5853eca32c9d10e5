package artifact

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"

	"github.com/dustin/go-humanize"
)

const (
	// maxUnpacked and maxNesting bound the work for one file, which may be a test's archive that never ends.
	maxUnpacked = 8 << 30
	maxNesting  = 8
	// maxPage is how much of a web page is searched for archives, in memory.
	maxPage = 128 << 20
)

// An unpacker writes out all that can be read in a file: its bytes and, if it is packed, each thing in it.
type unpacker struct {
	ctx     context.Context
	out     io.Writer
	scratch string
	room    int64
	private privateFiles
}

var errPrivate = errors.New("it has packed an odu:copy file")

// Write counts what is unpacked.
func (u *unpacker) Write(p []byte) (int, error) {
	u.room -= int64(len(p))
	if u.room < 0 {
		return 0, fmt.Errorf("it unpacks to more than %s", humanize.IBytes(maxUnpacked))
	}
	if err := context.Cause(u.ctx); err != nil {
		return 0, err
	}
	return u.out.Write(p)
}

// unpack writes out what is in content if that is packed, and otherwise content itself, unless it is the outermost.
func (u *unpacker) unpack(content io.Reader, depth int) error {
	if depth > maxNesting {
		return errors.New("its archives are nested too deeply")
	}
	in := bufio.NewReader(content)
	head, _ := in.Peek(512) // the next read reports any error
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("\x1f\x8b\x08"):
		plain, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		return u.unpack(plain, depth+1)
	case starts("BZh") && bytes.Contains(head[:min(len(head), 10)], []byte("1AY&SY")):
		return u.unpack(bzip2.NewReader(in), depth+1)
	case starts("\xfd7zXZ\x00"):
		return u.unpackWith("xz", in, depth+1)
	case starts("\x28\xb5\x2f\xfd"):
		return u.unpackWith("zstd", in, depth+1)
	case starts("PK\x03\x04"):
		return u.unpackZip(in, depth+1)
	case len(head) == 512 && string(head[257:262]) == "ustar":
		return u.unpackTar(in, depth+1)
	case bytes.Contains(bytes.ToLower(head), []byte("<!doctype html")):
		return u.unpackPage(in, depth+1)
	case depth == 0:
		return nil
	}
	return u.writePlain(in)
}

func (u *unpacker) writePlain(in io.Reader) error {
	if len(u.private) == 0 {
		_, err := io.Copy(u, in)
		return err
	}
	sum := sha256.New()
	size, err := io.Copy(io.MultiWriter(u, sum), in)
	if err == nil && u.private.have(size, hex.EncodeToString(sum.Sum(nil))) {
		return errPrivate
	}
	return err
}

// unpackPage looks into the zip archives that a page embeds. Playwright's report keeps its tests' output in one.
func (u *unpacker) unpackPage(in io.Reader, depth int) error {
	page, err := io.ReadAll(io.TeeReader(io.LimitReader(in, maxPage), u))
	if err != nil {
		return err
	}
	for _, found := range regexp.MustCompile(`data:application/zip;base64,(UEsDB[\w+/=]+)`).FindAllSubmatch(page, -1) {
		if err := u.unpack(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(found[1])), depth); err != nil {
			return err
		}
	}
	_, err = io.Copy(u, in)
	return err
}

// unpackWith is for the formats that Go's library lacks. A machine that made such a file has its program.
func (u *unpacker) unpackWith(program string, in io.Reader, depth int) error {
	cmd := exec.CommandContext(u.ctx, program, "-dc")
	cmd.Stdin = in
	plain, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := u.unpack(plain, depth); err != nil {
		return errors.Join(err, plain.Close(), cmd.Wait())
	}
	return cmd.Wait()
}

func (u *unpacker) unpackTar(in io.Reader, depth int) error {
	archive := tar.NewReader(in)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err := io.Copy(u, in) // the padding, or whatever was appended
			return err
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(u, "\n%s\n%s\n", header.Name, header.Linkname)
		if err := u.unpack(archive, depth); err != nil {
			return err
		}
	}
}

// unpackZip goes through a file, since a zip archive is read from its end.
func (u *unpacker) unpackZip(in io.Reader, depth int) error {
	file, err := os.CreateTemp(u.scratch, "odu-archive-")
	if err != nil {
		return err
	}
	defer file.Close()
	_ = os.Remove(file.Name()) // it is private, and a workspace's scratch folder is emptied anyway
	size, err := io.Copy(io.MultiWriter(file, u), in)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		content, err := member.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(u.unpack(content, depth), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// CheckPacked says why a file must be withheld for what is packed in it, or gives "". It does not search a plain file.
func (s Source) CheckPacked(ctx context.Context, content io.Reader) (why string) {
	return s.checkPacked(ctx, content, s.privateFiles())
}

func (s Source) checkPacked(ctx context.Context, content io.Reader, private privateFiles) (why string) {
	search := newSearch(s.Secrets)
	u := &unpacker{ctx: ctx, out: search, scratch: s.Scratch, room: maxUnpacked, private: private}
	err := u.unpack(content, 0)
	switch {
	case search.found():
		return "it holds a secret, in what it has packed"
	case errors.Is(err, errPrivate):
		return errPrivate.Error()
	case err != nil:
		return fmt.Sprintf("it is packed, and cannot be searched for secrets: %v", err)
	}
	return ""
}
