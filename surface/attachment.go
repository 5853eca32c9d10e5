package surface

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
	// MaxAttachment is the size in bytes of the largest attachment. All those of
	// one call must also fit in [MaxFrame], as base64.
	MaxAttachment = 8 << 20
	// AttachmentFormat is the "format" of an attachment's schema, by which a face knows such a field.
	AttachmentFormat = "attachment"

	maxAttachmentName = 255
)

// Attachments is the grant that lets a face send [Attachment] fields. Without
// it a call that carries one is refused, and [Capabilities] does not offer them.
var Attachments Grant = attachmentGrant{}

type attachmentGrant struct{}

func (attachmentGrant) grant(e *Exposure) { e.attachments = true }

var errNoAttachments = builtin(CodeNoAttachments, "this face takes text only; send the call without attachments")

// An Attachment is a PNG, JPEG or PDF file in an input, sent as {"name", "data"}
// with the data in base64. Its type is told from its first bytes, never from
// its name. It cannot be part of an output: answer with its [Manifest].
type Attachment struct {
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

var attachmentTypes = [...]struct{ magic, kind, mediaType string }{
	{"\x89PNG\r\n\x1a\n", "image", "image/png"},
	{"\xff\xd8\xff", "image", "image/jpeg"},
	{"%PDF-", "document", "application/pdf"},
}

// NewAttachment checks data and keeps it, without a copy. Of name it keeps only the last element.
func NewAttachment(name string, data []byte) (Attachment, error) {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	switch {
	case len(name) > maxAttachmentName:
		return Attachment{}, schema.Invalid("the attachment's name is longer than 255 bytes")
	case len(data) > MaxAttachment:
		return Attachment{}, schema.Invalid(fmt.Sprintf("attachment %q is larger than 8 MiB", name))
	}
	for _, t := range attachmentTypes {
		if bytes.HasPrefix(data, []byte(t.magic)) {
			return Attachment{Manifest{name, t.kind, t.mediaType, len(data), fmt.Sprintf("sha256:%x", sha256.Sum256(data))}, data}, nil
		}
	}
	return Attachment{}, schema.Invalid(fmt.Sprintf("attachment %q is not a PNG, JPEG or PDF file", name))
}

// ReadAttachment is [NewAttachment] for a file on the caller's machine.
func ReadAttachment(path string) (Attachment, error) {
	f, err := os.Open(path)
	if err != nil {
		return Attachment{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxAttachment+1))
	if err != nil {
		return Attachment{}, err
	}
	return NewAttachment(filepath.Base(path), data)
}

// Manifest describes a.
func (a Attachment) Manifest() Manifest { return a.manifest }

// Bytes returns the content, which the caller must not change.
func (a Attachment) Bytes() []byte { return a.data }

type upload struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// MarshalJSON writes the form in which an attachment is sent.
func (a Attachment) MarshalJSON() ([]byte, error) { return encode(&upload{a.manifest.Name, a.data}) }

// UnmarshalJSON reads and checks an attachment.
func (a *Attachment) UnmarshalJSON(raw []byte) (err error) {
	var u upload
	if json.Unmarshal(raw, &u, inputOptions) != nil {
		return schema.Invalid("an attachment is {name, data}, with data in base64")
	}
	*a, err = NewAttachment(u.Name, u.Data)
	return err
}

// JSONSchema describes the form in which an attachment is sent.
func (Attachment) JSONSchema() *jsonschema.Schema {
	p := jsonschema.NewProperties()
	p.Set("name", &jsonschema.Schema{Type: "string", Description: "The file's name."})
	p.Set("data", &jsonschema.Schema{Type: "string", ContentEncoding: "base64", Description: "A PNG, JPEG or PDF file of at most 8 MiB, in base64."})
	return &jsonschema.Schema{Type: "object", Format: AttachmentFormat, Properties: p, Required: []string{"name", "data"}, AdditionalProperties: jsonschema.FalseSchema}
}

func textOnlyOptions() json.Options {
	return json.JoinOptions(inputOptions, json.WithUnmarshalers(json.UnmarshalFromFunc(func(*jsontext.Decoder, *Attachment) error {
		return errNoAttachments
	})))
}
