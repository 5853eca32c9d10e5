package surface

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// Split sorts e's members by the key under which their surface is mounted, for
// a face that names siblings. The rest are under "", which is always there.
func (e *Exposure) Split(siblings map[string]*Surface) map[string]*Exposure {
	parts := map[string]*Exposure{"": nil}
	for _, m := range e.Members() {
		mounted := false
		for key, s := range siblings {
			if s == m.surface {
				parts[key] = parts[key].With(m)
				mounted = true
			}
		}
		if !mounted {
			parts[""] = parts[""].With(m)
		}
	}
	return parts
}

// ParseInput makes m's input from one word of a command line or a URI. A
// collection takes it as the key. Otherwise it is tried as a string, then as
// JSON, then as the value of the input's only required field.
func (m *Member) ParseInput(word string) ([]byte, error) {
	text := string(wire.Quote(nil, word))
	tries := []string{text, word}
	required := m.InputSchema().Required
	if len(required) == 1 && (m.Kind == KindCollection || !strings.HasPrefix(strings.TrimSpace(word), "{")) {
		field := "{" + string(wire.Quote(nil, required[0])) + ":"
		tries = []string{field + text + "}"}
		if jsontext.Value(word).IsValid(inputOptions) {
			tries = append(tries, field+word+"}")
		}
	}
	var err error
	for _, input := range tries {
		err = m.Validate([]byte(input))
		if err == nil {
			return []byte(input), nil
		}
	}
	return nil, err
}
