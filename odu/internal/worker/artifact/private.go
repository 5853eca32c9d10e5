package artifact

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
)

// privateFiles has the paths of Source.Private, by size.
type privateFiles map[int64][]string

func (s Source) privateFiles() privateFiles {
	files := privateFiles{}
	for _, path := range s.Private {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			files[info.Size()] = append(files[info.Size()], path)
		}
	}
	return files
}

// have reports whether one of them has the content with this size and SHA-256.
func (files privateFiles) have(size int64, digest string) bool {
	for _, path := range files[size] {
		in, err := os.Open(path)
		if err != nil {
			return true // it may be the same
		}
		sum := sha256.New()
		_, err = io.Copy(sum, in)
		in.Close()
		if err != nil || hex.EncodeToString(sum.Sum(nil)) == digest {
			return true
		}
	}
	return false
}
