package surfacemcp

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/yosida95/uritemplate/v3"

	"github.com/odu-ci/odu/surface"
)

// readDeadline is how long a read or a new subscription waits for the first value.
const readDeadline = 30 * time.Second

var variableName = regexp.MustCompile(`^\w+$`)

// A Value is a resource's content, or the news that there is no such item.
type Value = surface.Item[[]byte]

// A Resource is something that an MCP client can read and subscribe to.
type Resource struct {
	// URI is a fixed address, or an RFC 6570 template such as "app://notes/{+name}".
	URI       string
	Name, Doc string
	// MIMEType is application/json unless set.
	MIMEType string
	// Needs is what a caller's exposure must have for the resource, as in [surface.Verb.Needing].
	// Nil means all of [Options.Expose].
	Needs *surface.Exposure
	// Watch yields the value at uri now, and again after each change, until ctx
	// ends. A read takes the first value. For a subscription Watch is called
	// again after a lost link.
	Watch func(ctx context.Context, c *surface.Client, uri string) iter.Seq2[Value, error]
}

type resource struct {
	Resource
	template *uritemplate.Template // nil for a fixed address
	event    bool                  // Watch yields no first value
	table    *Server
	needs    needs
}

func resourcesOf(sibling string, m *surface.Member) []Resource {
	if m.Kind == surface.KindProcedure {
		return nil
	}
	name := strings.TrimPrefix(sibling+"."+m.Name, ".")
	base := "surface://" + string(m.Kind) + "s/" + name
	of := func(verb, variable string) Resource {
		r := Resource{URI: base, Name: name, Doc: m.Doc}
		if variable != "" {
			r.URI += "/{+" + variable + "}"
		}
		r.Watch = func(ctx context.Context, c *surface.Client, uri string) iter.Seq2[Value, error] {
			input, err := inputFromURI(m, variable, strings.TrimPrefix(uri, base+"/"))
			if err != nil {
				return func(yield func(Value, error) bool) { yield(Value{}, err) }
			}
			ctx = surface.WithHeader(ctx, surface.VersionHeader, m.Surface().Version())
			return within(c, sibling).StreamItem(ctx, m.Tag(verb), input)
		}
		return r
	}
	switch {
	case m.Kind == surface.KindCollection && !m.NoKeys:
		keys := of("keys", "")
		keys.Name, keys.Doc = name+" keys", "The keys of "+name+". "+m.Doc
		return []Resource{keys, of("get", "key")}
	case !m.HasInput():
		return []Resource{of("get", "")}
	}
	if required := m.InputSchema().Required; len(required) == 1 && variableName.MatchString(required[0]) {
		return []Resource{of("get", required[0])}
	}
	return []Resource{of("get", "input")}
}

// inputFromURI reads the part of a URI that stands for the variable, if there is one.
func inputFromURI(m *surface.Member, variable, escaped string) ([]byte, error) {
	if variable == "" {
		return nil, nil
	}
	word, err := url.PathUnescape(escaped)
	if err != nil {
		return nil, surface.Refuse(surface.CodeBadInput, "write a %% in the %s as %%25", variable)
	}
	return m.ParseInput(word)
}

// addResource takes a nil member for a hand-written resource.
func (s *Server) addResource(r Resource, sibling string, m *surface.Member) (err error) {
	if slices.ContainsFunc(s.resources, func(other *resource) bool { return other.URI == r.URI }) {
		return fmt.Errorf("two resources are at %s", r.URI)
	}
	if r.Watch == nil {
		return fmt.Errorf("resource %s has no Watch", r.URI)
	}
	added := &resource{Resource: r, table: s}
	if m == nil {
		added.needs = s.handWrittenNeeds(r.Needs)
	} else {
		added.needs = memberNeeds(sibling, m)
		added.event = m.Kind == surface.KindEvent
	}
	added.MIMEType = cmp.Or(r.MIMEType, "application/json")
	if strings.Contains(r.URI, "{") {
		added.template, err = uritemplate.New(r.URI)
	} else {
		_, err = url.Parse(r.URI)
	}
	if err != nil {
		return fmt.Errorf("resource %s: %w", r.URI, err)
	}
	s.resources = append(s.resources, added)
	return nil
}

func (r *resource) addTo(server *mcp.Server) {
	if r.template == nil {
		server.AddResource(&mcp.Resource{URI: r.URI, Name: r.Name, Description: r.Doc, MIMEType: r.MIMEType}, r.read)
		return
	}
	template := &mcp.ResourceTemplate{URITemplate: r.URI, Name: r.Name, Description: r.Doc, MIMEType: r.MIMEType}
	server.AddResourceTemplate(template, r.read)
}

// find looks a URI up as the SDK does for a read: fixed addresses come first.
func (s *Server) find(uri string) *resource {
	i := slices.IndexFunc(s.resources, func(r *resource) bool { return r.URI == uri })
	if i < 0 {
		i = slices.IndexFunc(s.resources, func(r *resource) bool {
			return r.template != nil && r.template.Regexp().MatchString(uri)
		})
	}
	if i < 0 {
		return nil
	}
	return s.resources[i]
}

// watch passes each value to visit until that returns false. A panic in a
// hand-written Watch is a fault of this one request.
func watch(values func() iter.Seq2[Value, error], visit func(Value) bool) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("a resource's Watch panicked: %v", p)
		}
	}()
	for value, err := range values() {
		if err != nil || !visit(value) {
			return err
		}
	}
	return nil
}

func (r *resource) read(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri := req.Params.URI
	if err := r.checkAllowed(ctx, uri); err != nil {
		return nil, err
	}
	first, err := r.firstValue(ctx, uri)
	if err != nil {
		return nil, err
	}
	if !first.Present {
		return nil, &jsonrpc.Error{
			Code:    jsonrpc.CodeInvalidParams,
			Message: "no such item: " + uri,
			Data:    []byte(`{"present":false,"why":"absent"}`),
		}
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: uri, Text: string(first.Value)}}}, nil
}

func (r *resource) firstValue(ctx context.Context, uri string) (*Value, error) {
	if r.event {
		return &Value{Value: []byte("null"), Present: true}, nil
	}
	ctx, client, release := senderFrom(ctx).open(ctx)
	defer release()
	ctx, cancel := context.WithTimeout(ctx, readDeadline)
	defer cancel()
	var first *Value
	err := watch(func() iter.Seq2[Value, error] { return r.Watch(ctx, client, uri) }, func(v Value) bool {
		first = &v
		return false
	})
	if first == nil {
		return nil, noValue(ctx, err)
	}
	return first, nil
}

var errNoValue = &surface.Error{
	Kind: surface.Transport, Code: surface.CodeNoAnswer, Message: "the server sent no value",
}

// noValue says why a resource gave no first value. Silence is never reported as absence.
func noValue(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		err = errNoValue
	}
	failure := surface.Classify(err)
	code := int64(jsonrpc.CodeInternalError)
	if failure.Kind == surface.Refused {
		code = jsonrpc.CodeInvalidParams
	}
	return &jsonrpc.Error{Code: code, Message: failure.Message, Data: errorJSON(failure)}
}
