package surface

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An Optional is a field that may be left out, be null or have a value, as in a
// patch. A pointer cannot tell the first two apart. Give the field omitzero:
//
//	Due surface.Optional[time.Time] `json:"due,omitzero"`
type Optional[T any] struct {
	// Given says that the field was there.
	Given bool
	// Value is nil for null.
	Value *T
}

// Some returns a field that has a value.
func Some[T any](value T) Optional[T] { return Optional[T]{Given: true, Value: &value} }

// Null returns a field that is null.
func Null[T any]() Optional[T] { return Optional[T]{Given: true} }

// Or returns the field's value, which is nil for null, or current if the field was left out.
func (o Optional[T]) Or(current *T) *T {
	if o.Given {
		return o.Value
	}
	return current
}

// MarshalJSONTo writes the value or null.
func (o Optional[T]) MarshalJSONTo(enc *jsontext.Encoder) error {
	return json.MarshalEncode(enc, &o.Value)
}

// UnmarshalJSONFrom reads a value or null.
func (o *Optional[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	o.Given = true
	return json.UnmarshalDecode(dec, &o.Value)
}

// MarshalJSON is for encoding/json, so that a program can store a patch.
func (o Optional[T]) MarshalJSON() ([]byte, error) { return encode(&o.Value) }

// UnmarshalJSON is for encoding/json.
func (o *Optional[T]) UnmarshalJSON(raw []byte) error {
	o.Given = true
	return json.Unmarshal(raw, &o.Value, valueOptions)
}

// JSONSchemaAlias gives the field the schema of a T that may be null.
func (Optional[T]) JSONSchemaAlias() any { return (*T)(nil) }
