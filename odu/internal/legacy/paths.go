package legacy

import (
	"crypto/sha256"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/api"
)

// maxName keeps a log's file name within every file system's 255 bytes.
const maxName = 200

// RecordPath is where a run's record is, relative to the checkout's top folder.
func RecordPath(sha string, seq int) string {
	return path.Join(".ci", api.ShortSHA(sha), "runs", strconv.Itoa(seq)+".json")
}

// LogPath is where a node's log is, relative to the checkout's top folder. The
// pipeline's folder keeps apart two justfiles that have a recipe of the same name.
func LogPath(sha, folder, node string) string {
	name, platform := api.SplitNodeID(node)
	return path.Join(".ci", api.ShortSHA(sha), fileName(platform), folder, fileName(name)+".log")
}

// fileName keeps a name as it is, unless a recipe's arguments make it a path or too long.
func fileName(name string) string {
	if strings.Trim(name, ".") == "" {
		return "%" + name
	}
	safe := strings.NewReplacer("%", "%25", "/", "%2F", "\x00", "%00").Replace(name)
	if len(safe) > maxName {
		sum := sha256.Sum256([]byte(name))
		return fmt.Sprintf("%s~%x", strings.ToValidUTF8(safe[:maxName], ""), sum[:8])
	}
	return safe
}
