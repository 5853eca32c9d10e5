package surface

import (
	"reflect"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/odu-ci/odu/surface/internal/schema"
	"github.com/odu-ci/odu/surface/internal/wire"
)

// Limits that are the same on every link.
const (
	// MaxFrame is the size in bytes of the largest request, answer or stream item with its envelope: 16 MiB.
	MaxFrame = wire.MaxFrame
	// MaxDepth is how deeply the objects and arrays of an input may nest: 64 levels.
	MaxDepth = schema.MaxDepth
)

var (
	// Inputs refuse duplicate names, or the validator and the handler could see different values.
	inputOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsonv1.FormatDurationAsNano(true))
	valueOptions = json.JoinOptions(
		inputOptions,
		jsontext.AllowDuplicateNames(true),
		json.Deterministic(true),                  // maps are sorted, so that equal values have equal encodings
		jsonv1.OmitEmptyWithLegacySemantics(true), // omitempty leaves out 0 and false too
	)
)

// addCodec makes every later encoding and decoding use a union's functions.
func addCodec(encoder *json.Marshalers, decoder *json.Unmarshalers) {
	earlier, _ := json.GetOption(valueOptions, json.WithMarshalers)
	encoders := json.WithMarshalers(json.JoinMarshalers(earlier, encoder))
	inputOptions = withDecoder(inputOptions, decoder)
	valueOptions = json.JoinOptions(withDecoder(valueOptions, decoder), encoders)
}

// withDecoder adds to the decoders that opts has. Joining options would replace them.
func withDecoder(opts json.Options, decoder *json.Unmarshalers) json.Options {
	earlier, _ := json.GetOption(opts, json.WithUnmarshalers)
	return json.JoinOptions(opts, json.WithUnmarshalers(json.JoinUnmarshalers(earlier, decoder)))
}

const null = "null"

// Marshal encodes a value as it travels, declared unions included. Use it to store
// such a value. For a union itself, name the interface: Marshal[Shape](circle).
func Marshal[T any](value T) ([]byte, error) { return json.Marshal(&value, valueOptions) }

// Unmarshal decodes what [Marshal] wrote, or a member's value. It does not validate.
func Unmarshal(data []byte, dst any) error { return json.Unmarshal(data, dst, valueOptions) }

func encode[T any](v *T) ([]byte, error) {
	if _, void := any(v).(*struct{}); void {
		return []byte(null), nil
	}
	return json.Marshal(v, valueOptions)
}

func decode[T any](raw []byte) (v T, err error) {
	if len(raw) == 0 {
		return v, nil
	}
	if err := Unmarshal(raw, &v); err != nil {
		return v, badAnswer(err)
	}
	return v, nil
}

func badAnswer(err error) error {
	message := "the answer does not fit its declaration: " + err.Error()
	return &Error{Kind: Fault, Code: CodeBadAnswer, Message: message, cause: err}
}

var omitters sync.Map // from an input's reflect.Type to its schema.Filter

// omitUnset removes from an encoded input the omitempty structs that were not
// set. An older server would refuse a field that it does not know.
func omitUnset[T any](payload []byte) []byte {
	t := reflect.TypeFor[T]()
	found, ok := omitters.Load(t)
	if !ok {
		found = schema.OmitEmpty(t, valueOptions)
		omitters.Store(t, found)
	}
	if omit := found.(schema.Filter); omit != nil {
		return omit(payload)
	}
	return payload
}
