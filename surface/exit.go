package surface

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// putExit queues the frame that ends a request: with value, or with failure if that is not nil.
// Its result is that of [wire.Writer.Put].
func putExit(w *wire.Writer, pace wire.Pace, id string, value []byte, failure *Error) (flush bool) {
	const head, failed = `{"_tag":"Exit","requestId":`, `,"exit":{"_tag":"Failure","cause":[{"_tag":`
	switch {
	case failure == nil:
		if value == nil {
			value = []byte(null)
		}
		return w.Put(pace, head, id, `,"exit":{"_tag":"Success","value":`, value, "}}\n")
	case failure.Kind == Transport:
		return w.Put(pace, head, id, failed+`"Interrupt","fiberId":0`, nil, "}]}}\n")
	case failure.Kind == Refused && !failure.builtin:
		return w.Put(pace, head, id, failed+`"Fail","error":`, failure.Data, "}]}}\n")
	default:
		defect := wire.Quote([]byte(`{"name":"Error","message":`), failure.Message)
		defect = wire.Quote(append(defect, `,"code":`...), failure.Code)
		return w.Put(pace, head, id, failed+`"Die","defect":`, defect, "}}]}}\n")
	}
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
		return nil, refusalFrom(c.Error)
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
	case CodeBadInput, CodeUnknownMember, CodeLimit, CodeOverflow, CodeNoAttachments:
		return builtin(e.Code, e.Message)
	default:
		return &Error{Kind: Fault, Code: CodeInternal, Message: e.Message}
	}
}

func interrupted() *Error {
	return transportError(CodeInterrupted, "the server, or its source, stopped before it answered", nil)
}
