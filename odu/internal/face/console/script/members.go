package script

import (
	"fmt"
	"strings"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp/tsgen"
)

// A Call is a function that scripts have: a verb, or a reader of state.
type Call struct {
	// Name is what follows the global, such as "run_list" or "runs.get".
	Name string `json:"name"`
	// ByKey says that it takes a key, where others take an object with Fields.
	ByKey  bool    `json:"byKey"`
	Doc    string  `json:"-"`
	Fields []Field `json:"-"`

	tag   string // its name on the wire
	reads bool   // it takes a stream's first value, where a verb is called
}

// A Field is part of a call's input.
type Field struct{ Name, Doc string }

// members is an exposure as scripts see it.
type members struct {
	calls  []Call
	byName map[string]Call
	types  string
}

const builtins = `
declare const console: Record<"log" | "info" | "warn" | "error" | "debug", (...values: unknown[]) => void>;
/** An earlier script's result. One that is large has no data: load it. */
interface EarlierResult<T> {
  readonly offset: number;
  readonly large: boolean;
  readonly data: T;
  load(): Promise<T>;
}
`

func describe(global string, e *surface.Exposure) (*members, error) {
	types, err := tsgen.Declarations(e)
	if err != nil {
		return nil, err
	}
	m := &members{byName: map[string]Call{}}
	add := func(call Call) {
		m.calls = append(m.calls, call)
		m.byName[call.Name] = call
	}
	var readers strings.Builder
	for _, member := range e.Members() {
		get := Call{Name: member.Name + ".get", Doc: member.Doc, tag: member.Tag("get"), reads: true}
		shape := fmt.Sprintf("Surface[%q][%q]", member.Kind+"s", member.Name)
		var methods string
		switch member.Kind {
		case surface.KindProcedure:
			add(Call{Name: member.Verb(), Doc: member.Doc, Fields: fields(member), tag: member.Tag("")})
			continue
		case surface.KindEvent:
			continue // it has no present value to read
		case surface.KindCell:
			methods = fmt.Sprintf("get(): Promise<%s>", shape)
		case surface.KindStream:
			parameter := ""
			if member.HasInput() {
				get.Fields = fields(member)
				parameter = "input: " + shape + `["input"]`
			}
			methods = fmt.Sprintf(`get(%s): Promise<%s["output"]>`, parameter, shape)
		case surface.KindCollection:
			get.ByKey = true
			methods = fmt.Sprintf("get(key: string): Promise<%s | undefined>", shape)
			if !member.NoKeys {
				add(Call{Name: member.Name + ".keys", Doc: member.Doc, tag: member.Tag("keys"), reads: true})
				methods += "; keys(): Promise<string[]>"
			}
		}
		add(get)
		fmt.Fprintf(&readers, "  %s: { %s };\n", member.Name, methods)
	}
	m.types = fmt.Sprintf("%s\ninterface Members extends Verbs {\n%s}\ndeclare const %s: Members;%s",
		types, readers.String(), global, builtins)
	return m, nil
}

func fields(member *surface.Member) (all []Field) {
	if properties := member.InputSchema().Properties; properties != nil {
		for p := properties.Oldest(); p != nil; p = p.Next() {
			all = append(all, Field{p.Key, p.Value.Description})
		}
	}
	return all
}
