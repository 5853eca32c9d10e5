package surfacecli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/attachment"
	"github.com/odu-ci/odu/surface/schemas"
)

// isWord reports whether a value can be typed without JSON.
func isWord(s *jsonschema.Schema) bool {
	if s == nil {
		return false
	}
	s, _ = schemas.NotNull(s)
	scalar := slices.Contains([]string{"string", "integer", "number", "boolean"}, s.Type)
	return scalar || s.Format == attachment.Format
}

// parseWord reads one word as s describes it. Constraints are left to validation.
func parseWord(s *jsonschema.Schema, word string) (jsontext.Value, error) {
	s, nullable := schemas.NotNull(s)
	if nullable && word == "null" {
		return jsontext.Value(word), nil
	}
	if s.Format == attachment.Format {
		file, err := attachment.Read(word)
		if err != nil {
			return nil, err
		}
		return file.MarshalJSON()
	}
	switch s.Type {
	case "integer":
		return parseInteger(word)
	case "number":
		n, err := strconv.ParseFloat(word, 64)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return nil, errors.New("expected a number")
		}
		return json.Marshal(n)
	case "boolean":
		on, err := strconv.ParseBool(word)
		if err != nil {
			return nil, errors.New("expected true or false")
		}
		return json.Marshal(on)
	case "object", "array":
		if !jsontext.Value(word).IsValid() {
			return nil, fmt.Errorf("expected a JSON %s", s.Type)
		}
		return jsontext.Value(word), nil
	case "":
		if jsontext.Value(word).IsValid() {
			return jsontext.Value(word), nil
		}
	}
	text, err := jsontext.AppendQuote(nil, word)
	if err != nil {
		return nil, errors.New("expected UTF-8 text")
	}
	return text, nil
}

func parseInteger(word string) (jsontext.Value, error) {
	signed, err := strconv.ParseInt(word, 10, 64)
	if err == nil {
		return json.Marshal(signed)
	}
	unsigned, err := strconv.ParseUint(word, 10, 64)
	if err != nil {
		return nil, errors.New("expected a whole number")
	}
	return json.Marshal(unsigned)
}
