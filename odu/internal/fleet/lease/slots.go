package lease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/odu-ci/odu/odu/api"
)

func (s Slots) path(slot int) string {
	if slot == 0 {
		return s.Lock
	}
	return s.Lock + "." + strconv.Itoa(slot)
}

// openShared opens a file that any user of the host may have made, or may have
// replaced by something else. It never asks to create a file that exists, which
// Linux refuses in /tmp when the file is another user's.
func openShared(path string, mode int) (*os.File, error) {
	mode |= syscall.O_NOFOLLOW | syscall.O_NONBLOCK
	file, err := os.OpenFile(path, mode, 0)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = os.OpenFile(path, mode|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			_ = file.Chmod(0o666) // against the umask; without it the file still serves this user
		} else if errors.Is(err, fs.ErrExist) {
			file, err = os.OpenFile(path, mode, 0)
		}
	}
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Sys().(*syscall.Stat_t).Nlink != 1 {
		_ = file.Close()
		return nil, fmt.Errorf("%s is not a plain file", path)
	}
	return file, nil
}

// lock returns nil if how has LOCK_NB and somebody else holds the slot.
func (s Slots) lock(slot, how int) (*os.File, error) {
	// NFS grants an exclusive lock only on a file that is open for writing.
	file, err := openShared(s.path(slot), os.O_RDWR)
	if errors.Is(err, fs.ErrPermission) {
		if readOnly, roErr := openShared(s.path(slot), os.O_RDONLY); roErr == nil {
			file, err = readOnly, nil
		}
	}
	if err != nil {
		return nil, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(file.Fd()), how)
	}
	if err == nil {
		_ = os.Chtimes(file.Name(), time.Now(), time.Now()) // so that no cleaner of /tmp takes it for unused
		return file, nil
	}
	_ = file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, &fs.PathError{Op: "lock", Path: s.path(slot), Err: err}
}

// take locks a free slot, or else tells busy who holds them and waits for the first to free.
func (s Slots) take(ctx context.Context, busy func([]api.SlotHolder) error) (int, *os.File, error) {
	var holders []api.SlotHolder
	for slot := range s.Count {
		file, err := s.lock(slot, syscall.LOCK_EX|syscall.LOCK_NB)
		if file != nil || err != nil {
			return slot, file, err
		}
		holders = append(holders, readHolder(s.path(slot)))
	}
	if err := busy(holders); err != nil {
		return 0, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		slot int
		file *os.File
		err  error
	}
	first := make(chan result)
	for slot := range s.Count {
		go func() { // a wait for a lock cannot be given up, so the losers let go when their turn comes
			file, err := s.lock(slot, syscall.LOCK_EX)
			select {
			case first <- result{slot, file, err}:
			case <-ctx.Done():
				_ = file.Close()
			}
		}()
	}
	select {
	case r := <-first:
		return r.slot, r.file, r.err
	case <-ctx.Done():
		return 0, nil, ctx.Err()
	}
}

func (s Slots) holders() ([]api.SlotHolder, error) {
	var holders []api.SlotHolder
	for slot := range s.Count {
		file, err := s.lock(slot, syscall.LOCK_SH|syscall.LOCK_NB)
		if err != nil {
			return nil, err
		} else if file == nil {
			holders = append(holders, readHolder(s.path(slot)))
		}
		_ = file.Close()
	}
	return holders, nil
}

// writeHolder is a courtesy to those who wait: only the lock counts, and the
// file may be another user's.
func writeHolder(lock string, holder api.SlotHolder) {
	if file, err := openShared(lock+".holder", os.O_WRONLY); err == nil {
		defer file.Close()
		_ = WriteHolder(file, holder)
	}
}

func readHolder(lock string) api.SlotHolder { return ReadHolder(lock + ".holder") }

// WriteHolder replaces a file's content by "user@machine|run or -|now in milliseconds".
func WriteHolder(file *os.File, holder api.SlotHolder) error {
	line := fmt.Appendf(nil, "%s|%s|%d\n", holder.Holder, cmp.Or(holder.Run, "-"), time.Now().UnixMilli())
	// Emptying the file first would make ext4 flush it at close.
	_, err := file.WriteAt(line, 0)
	return errors.Join(err, file.Truncate(int64(len(line))))
}

// ReadHolder reads what [WriteHolder] wrote, or says "unknown". Anyone on the
// host may have written it, so only a little printable text is kept.
func ReadHolder(path string) api.SlotHolder {
	var text []byte
	if file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0); err == nil {
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			text, _ = io.ReadAll(io.LimitReader(file, 256))
		}
	}
	fields := strings.Split(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return -1
		}
		return r
	}, string(text)), "|")
	if len(fields) != 3 {
		return api.SlotHolder{Holder: "unknown"}
	}
	since, _ := strconv.ParseInt(fields[2], 10, 53) // 0 stands for unknown
	return api.SlotHolder{Holder: fields[0], Run: strings.TrimPrefix(fields[1], "-"), SinceMs: since}
}
