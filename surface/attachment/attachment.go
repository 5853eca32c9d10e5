// Package attachment lets an input carry files: give it a field of type [File],
// and add the grant surface.Attachments to the exposures that may take them.
package attachment

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/internal/schema"
)

const (
	// MaxSize is the size in bytes of the largest attachment. All those of one
	// call must also fit in surface.MaxFrame, as base64.
	MaxSize = 8 << 20
	// Format is the "format" of an attachment's schema, by which a face knows such a field.
	Format = "attachment"

	maxName = 255
)

// A File is a PNG, JPEG or PDF file in an input, sent as {"name", "data"} with
// the data in base64. Its type is told from its first bytes, never from its
// name. It cannot be part of an output: answer with its [Manifest].
type File struct {
	manifest Manifest
	data     []byte
}

// A Manifest describes an attachment without its bytes or its path.
type Manifest struct {
	Name      string `json:"name" doc:"The file's base name."`
	Kind      string `json:"kind" jsonschema:"enum=image,enum=document"`
	MediaType string `json:"mediaType" doc:"As told from the content."`
	Size      int    `json:"size" doc:"In bytes."`
	Digest    string `json:"digest" doc:"sha256: and 64 hex digits."`
}

var fileTypes = []struct{ magic, kind, mediaType string }{
	{"\x89PNG\r\n\x1a\n", "image", "image/png"},
	{"\xff\xd8\xff", "image", "image/jpeg"},
	{"%PDF-", "document", "application/pdf"},
}

// MediaTypes returns the types of file that can be attached.
func MediaTypes() []string {
	var all []string
	for _, t := range fileTypes {
		all = append(all, t.mediaType)
	}
	return all
}

// New checks data and keeps it, without a copy. Of name it keeps only the last element.
func New(name string, data []byte) (File, error) {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	switch {
	case len(name) > maxName:
		return File{}, schema.Invalid("the attachment's name is longer than 255 bytes")
	case len(data) > MaxSize:
		return File{}, schema.Invalid(fmt.Sprintf("attachment %q is larger than 8 MiB", name))
	}
	for _, t := range fileTypes {
		if bytes.HasPrefix(data, []byte(t.magic)) {
			digest := fmt.Sprintf("sha256:%x", sha256.Sum256(data))
			return File{Manifest{name, t.kind, t.mediaType, len(data), digest}, data}, nil
		}
	}
	return File{}, schema.Invalid(fmt.Sprintf("attachment %q is not a PNG, JPEG or PDF file", name))
}

// Read is [New] for a file on the caller's machine.
func Read(path string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return File{}, err
	}
	return New(filepath.Base(path), data)
}

// Manifest describes f.
func (f File) Manifest() Manifest { return f.manifest }

// Bytes returns the content, which the caller must not change.
func (f File) Bytes() []byte { return f.data }

type upload struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// MarshalJSON writes the form in which an attachment is sent.
func (f File) MarshalJSON() ([]byte, error) {
	return json.Marshal(upload{f.manifest.Name, f.data}, jsontext.AllowInvalidUTF8(true))
}

// UnmarshalJSON reads and checks an attachment.
func (f *File) UnmarshalJSON(raw []byte) (err error) {
	var u upload
	if json.Unmarshal(raw, &u, jsontext.AllowInvalidUTF8(true)) != nil {
		return schema.Invalid("an attachment is {name, data}, with data in base64")
	}
	*f, err = New(u.Name, u.Data)
	return err
}

// JSONSchema describes the form in which an attachment is sent.
func (File) JSONSchema() *jsonschema.Schema {
	fields := jsonschema.NewProperties()
	fields.Set("name", &jsonschema.Schema{Type: "string", Description: "The file's name."})
	fields.Set("data", &jsonschema.Schema{
		Type:            "string",
		ContentEncoding: "base64",
		Description:     "A PNG, JPEG or PDF file of at most 8 MiB, in base64.",
	})
	return &jsonschema.Schema{
		Type:                 "object",
		Format:               Format,
		Properties:           fields,
		Required:             []string{"name", "data"},
		AdditionalProperties: jsonschema.FalseSchema,
	}
}
