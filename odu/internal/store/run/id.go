// Package run is the vocabulary that a run's processes share: its ids, its
// manifest, its journal's events and the coordinator's private surface.
package run

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// NewID mints a run id. Ids sort by age.
func NewID() string { return IDAt(time.Now().UnixMilli(), strings.ToLower(rand.Text()[:8])) }

// IDAt is the id for a run created at a time, told apart by suffix.
func IDAt(createdAt int64, suffix string) string {
	return fmt.Sprintf("%09s-%s", strconv.FormatInt(createdAt, 36), suffix)
}

// CreatedAt is the time in an id, or 0.
func CreatedAt(id string) int64 {
	age, _, _ := strings.Cut(id, "-")
	at, _ := strconv.ParseInt(age, 36, 64)
	return at
}

// ValidID reports whether id could name a run, and so is safe in a path.
func ValidID(id string) bool {
	age, suffix, _ := strings.Cut(id, "-")
	const digits = "0123456789abcdefghijklmnopqrstuvwxyz"
	return len(id) <= 64 && age != "" && suffix != "" && strings.Trim(age+suffix, digits) == ""
}

// Cursor marks a place in a run's journal.
func Cursor(id string, seq int64) string { return id + "." + strconv.FormatInt(seq, 10) }

// ParseCursor is the reverse of Cursor.
func ParseCursor(cursor string) (id string, seq int64, ok bool) {
	id, digits, _ := strings.Cut(cursor, ".")
	seq, err := strconv.ParseInt(digits, 10, 64)
	return id, seq, err == nil && seq >= 0 && ValidID(id) && Cursor(id, seq) == cursor
}

// Slug names a node in paths and log keys. The hash keeps apart the ids that
// differ only in case, in punctuation or after the part that is spelt out.
func Slug(node string) string {
	words := strings.FieldsFunc(node, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_'
	})
	text := strings.Join(words, "-")
	sum := sha256.Sum256([]byte(node))
	return text[:min(len(text), 48)] + "-" + hex.EncodeToString(sum[:5])
}

// LogKey names the log of one attempt.
type LogKey struct {
	Run     string
	Slug    string
	Attempt int
}

func (k LogKey) String() string { return k.Run + "." + k.Slug + "." + strconv.Itoa(k.Attempt) }

// ParseLogKey is the reverse of LogKey.String. Its slug is only a name to look up.
func ParseLogKey(text string) (LogKey, bool) {
	id, rest, _ := strings.Cut(text, ".")
	slug, digits, _ := strings.Cut(rest, ".")
	attempt, err := strconv.Atoi(digits)
	key := LogKey{id, slug, attempt}
	return key, err == nil && attempt > 0 && ValidID(id) && key.String() == text
}
