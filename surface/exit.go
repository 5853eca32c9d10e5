package surface

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// putExit queues the frame that ends a request: with value, or with failure if that is not nil.
func putExit(w *wire.Writer, pace wire.Pace, id string, value []byte, failure *Error) {
	const (
		head   = `{"_tag":"Exit","requestId":`
		failed = `,"exit":{"_tag":"Failure","cause":[{"_tag":`
	)
	switch {
	case failure == nil:
		if value == nil {
			value = []byte(null)
		}
		w.Put(pace, head, id, `,"exit":{"_tag":"Success","value":`, value, "}}\n")
	case failure.Kind == Transport:
		w.Put(pace, head, id, failed+`"Interrupt","fiberId":0`, nil, "}]}}\n")
	case failure.Kind == Refused && !failure.framework:
		w.Put(pace, head, id, failed+`"Fail","error":`, failure.Data, "}]}}\n")
	default:
		w.Put(pace, head, id, failed+`"Die","defect":`, encodeDefect(failure), "}]}}\n")
	}
}

// putDefect queues the frame that says why the whole link ends.
func putDefect(w *wire.Writer, failure *Error) {
	w.Put(wire.Prompt, `{"_tag":"Defect","defect":`, "", "", encodeDefect(failure), "}\n")
}

func encodeDefect(failure *Error) []byte {
	var defect wire.Object
	defect.AddText("name", "Error")
	defect.AddText("message", failure.Message)
	defect.AddText("code", failure.Code)
	return defect.JSON()
}

// parseExit returns a copy of an Exit's value, or its failure.
func parseExit(exit []byte) ([]byte, error) {
	var tag, value, cause []byte
	wire.Members(exit, func(name, v []byte) bool {
		switch string(name) {
		case "_tag":
			tag = v
		case "value":
			value = v
		case "cause":
			cause = v
		}
		return true
	})
	if string(tag) == `"Success"` {
		if value == nil {
			value = []byte(null)
		}
		return bytes.Clone(value), nil
	}
	var causes []struct {
		Tag    string         `json:"_tag"`
		Error  jsontext.Value `json:"error"`
		Defect jsontext.Value `json:"defect"`
	}
	if json.Unmarshal(cause, &causes, valueOptions) != nil || len(causes) == 0 {
		return nil, &Error{Kind: Fault, Code: CodeBadAnswer, Message: "the server's answer is malformed"}
	}
	switch c := causes[0]; c.Tag {
	case "Fail":
		refusal := refusalFrom(c.Error)
		refusal.fromClient = true
		return nil, refusal
	case "Interrupt":
		return nil, interrupted()
	default:
		return nil, parseDefect(c.Defect)
	}
}

func parseDefect(defect []byte) *Error {
	if text, ok := wire.Text(defect); ok {
		return &Error{Kind: Fault, Code: CodeInternal, Message: string(text)}
	}
	switch e := refusalFrom(defect); e.Code {
	case CodeBadInput, CodeUnknownMember, CodeLimit, CodeOverflow, CodeNoAttachments,
		CodeUnauthenticated, CodeIncompatible:
		return clientRefusal(e.Code, e.Message)
	default:
		return &Error{Kind: Fault, Code: CodeInternal, Message: e.Message}
	}
}
