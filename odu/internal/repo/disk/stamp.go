package disk

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Stamp changes whenever a file does, since nobody can set its change time
// back. A folder's stamp is only its mode, in base 36.
func Stamp(st *unix.Stat_t) string {
	stamp := strconv.AppendUint(make([]byte, 0, 48), uint64(st.Mode), 36)
	if IsDir(st) {
		return string(stamp)
	}
	for _, n := range []int64{st.Size, int64(st.Ino), st.Mtim.Nano(), st.Ctim.Nano()} {
		stamp = strconv.AppendInt(append(stamp, ' '), n, 36)
	}
	return string(stamp)
}

// JustChanged reports whether a file changed within a tick of the file system's
// clock before now. A second write in that tick could leave its stamp as it is.
func JustChanged(st *unix.Stat_t, now time.Time) bool {
	tick := 20 * time.Millisecond
	if st.Ctim.Nsec == 0 {
		tick = 2 * time.Second
	}
	return now.Sub(time.Unix(st.Ctim.Unix())) < tick
}

// Digest gives a list of values a name that can be a file's.
func Digest(values ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(values, "\x00")))
	return hex.EncodeToString(sum[:16])
}
