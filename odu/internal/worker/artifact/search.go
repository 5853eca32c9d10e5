package artifact

import (
	"hash/maphash"
	"io"

	"github.com/odu-ci/odu/odu/internal/worker/mask"
)

// A search learns whether what is written to it holds anything that would be masked in a log.
type search struct {
	secrets       []string
	plain, masked maphash.Hash
	masker        io.WriteCloser // nil until the first write
}

func newSearch(secrets []string) *search {
	s := &search{secrets: secrets}
	s.masked.SetSeed(s.plain.Seed())
	return s
}

func (s *search) Write(p []byte) (int, error) {
	if s.masker == nil {
		s.masker = mask.NewWriter(&s.masked, s.secrets)
	}
	s.plain.Write(p)
	return s.masker.Write(p)
}

// found ends the search.
func (s *search) found() bool {
	if s.masker != nil {
		_ = s.masker.Close() // a hash does not fail
	}
	return s.plain.Sum64() != s.masked.Sum64()
}
