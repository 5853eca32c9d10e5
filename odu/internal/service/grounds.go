package service

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
)

// grounds reads what an attempt's worker said of its inputs. An attempt that odu:cache does not cover has none.
func (s *Service) grounds(_ context.Context, in api.GroundsInput) (api.Grounds, error) {
	var grounds api.Grounds
	log, err := s.openLog(in.LogKey)
	if err != nil {
		return grounds, err
	}
	attempt, _ := log.attempt()
	if attempt.Reuse == (api.Reuse{}) {
		return grounds, nil
	}
	text, err := os.ReadFile(filepath.Join(filepath.Dir(log.path), api.WhyFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return grounds, err
	}
	// The file is not synced, since no verdict rests on it.
	if json.Unmarshal(text, &grounds) != nil {
		return grounds, api.Refuse(api.BadInput, "the list of that attempt's inputs is lost; a new run has one")
	}
	return grounds, nil
}
