// Package format decides whether this build can read what is stored. The state
// folder and each of its JSON files say which storage format they are in.
package format

import (
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/odu/api"
)

// NewerError is the error for what a later release of Odu stored. It must be left untouched.
type NewerError struct{ Found int }

func (e *NewerError) Error() string {
	return fmt.Sprintf("it is in storage format %d, and this Odu reads format %d: upgrade Odu",
		e.Found, api.StorageVersion)
}

// Check reports why a format cannot be read, or nil.
func Check(found int) error {
	switch {
	case found > api.StorageVersion:
		return &NewerError{found}
	case found < 1:
		return fmt.Errorf("there is no storage format %d", found)
	}
	return nil
}

// Decode reads a stored JSON object that has a "format" field.
func Decode(data []byte, value any) error {
	var header struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &header, jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	if err := Check(header.Format); err != nil {
		return err
	}
	// There is one format so far. With a second, convert data from header.Format here.
	return json.Unmarshal(data, value, jsontext.AllowInvalidUTF8(true))
}

// ReadFile is Decode for a file.
func ReadFile(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return Decode(data, value)
}
