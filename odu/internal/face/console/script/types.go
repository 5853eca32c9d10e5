package script

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxDepth is how deeply a result may nest, so that every face can still carry it.
	maxDepth = 64
	// An object with more than maxFields is typed as a table, and a type longer than maxType as any.
	maxFields = 64
	maxType   = 8 << 10
)

// declareResults gives the declarations behind "results". Each type is a text
// of its own, named by its content, which the checker then parses only once.
func declareResults(results []Result) []string {
	var texts []string
	var indexes, offsets strings.Builder
	for i, result := range results {
		name := fmt.Sprintf("Result%.6x", sha256.Sum256([]byte(result.Type)))
		if text := fmt.Sprintf("type %s = EarlierResult<%s>", name, result.Type); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
		fmt.Fprintf(&indexes, "%d:%s;", i, name)
		fmt.Fprintf(&offsets, "%d:%s;", result.Offset, name)
	}
	return append(texts, fmt.Sprintf(resultsDeclaration, offsets.String(), indexes.String()))
}

const resultsDeclaration = `interface ResultsByOffset {%s[offset: number]: EarlierResult<any>}
interface Results extends ReadonlyArray<EarlierResult<any>> {
  %sbyOffset<N extends number>(offset: N): ResultsByOffset[N]
}
declare const results: Results`

// shape is what the values at one place of a result have in common, such as all the items of an array.
type shape struct {
	seen    int      // how many values there were
	scalars []string // the types of those that are neither arrays nor objects
	items   *shape   // of the arrays
	objects int      // how many were objects
	names   []string // of their fields, in order
	fields  map[string]*shape
	table   bool // they have more than maxFields
}

// typeOf gives the TypeScript type of valid JSON.
func typeOf(value []byte) (string, error) {
	var s shape
	if err := s.read(jsontext.NewDecoder(bytes.NewReader(value))); err != nil {
		return "", err
	}
	if text := s.String(); len(text) <= maxType {
		return text, nil
	}
	return "any", nil
}

func (s *shape) read(d *jsontext.Decoder) error {
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	if d.StackDepth() > maxDepth {
		return overLimit("the script's result nests more than %d deep", maxDepth)
	}
	s.seen++
	switch kind := token.Kind(); kind {
	case '[':
		if s.items == nil {
			s.items = &shape{}
		}
		for err == nil && d.PeekKind() != ']' {
			err = s.items.read(d)
		}
	case '{':
		s.objects++
		for err == nil && d.PeekKind() != '}' {
			token, err = d.ReadToken()
			if err == nil {
				err = s.field(token.String()).read(d)
			}
		}
	default:
		if name := scalars[kind]; !slices.Contains(s.scalars, name) {
			s.scalars = append(s.scalars, name)
		}
		return nil
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

var scalars = [...]string{'n': "null", 't': "boolean", 'f': "boolean", '"': "string", '0': "number"}

func (s *shape) field(name string) *shape {
	if known := s.fields[name]; known != nil {
		return known
	}
	if len(s.names) == maxFields {
		s.table = true
		return &shape{}
	}
	if s.fields == nil {
		s.fields = map[string]*shape{}
	}
	s.names = append(s.names, name)
	s.fields[name] = &shape{}
	return s.fields[name]
}

func (s *shape) String() string {
	parts := slices.Clone(s.scalars)
	if s.items != nil {
		parts = append(parts, "Array<"+s.items.String()+">")
	}
	if s.table {
		parts = append(parts, "Record<string, any>")
	} else if s.objects > 0 {
		object := []byte("{")
		for _, name := range s.names {
			object, _ = jsontext.AppendQuote(object, name) // it was read as valid
			if s.fields[name].seen < s.objects {
				object = append(object, '?')
			}
			object = fmt.Appendf(object, ":%s;", s.fields[name])
		}
		parts = append(parts, string(object)+"}")
	}
	if len(parts) == 0 {
		return "any"
	}
	return strings.Join(parts, "|")
}
