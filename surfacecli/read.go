package surfacecli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli/command"
	"github.com/spf13/pflag"
)

const defaultReadTimeout = 30 * time.Second

// A reader is get, keys or watch.
type reader struct {
	*scope
	// op is the last part of the wire tag.
	op      string
	members []*surface.Member
	follow  bool
}

func (s *scope) readers() []*command.Command {
	var readable, listable []*surface.Member
	for _, m := range s.members {
		if m.Kind == surface.KindProcedure || m.Kind == surface.KindEvent && s.opts.NoStreaming {
			continue
		}
		readable = append(readable, m)
		if m.Kind == surface.KindCollection && !m.NoKeys {
			listable = append(listable, m)
		}
	}
	var cmds []*command.Command
	if readable != nil {
		r := &reader{scope: s, op: "get", members: readable}
		cmds = append(cmds, r.command("get", "MEMBER [KEY|INPUT]", "Read a cell, an item of a collection, or a stream."))
	}
	if listable != nil {
		r := &reader{scope: s, op: "keys", members: listable}
		cmds = append(cmds, r.command("keys", "COLLECTION", "List a collection's keys."))
	}
	if listable != nil && !s.opts.NoStreaming {
		r := &reader{scope: s, op: "deltas", members: listable, follow: true}
		cmds = append(cmds, r.command("watch", "COLLECTION", "Print a collection, then each change to it."))
	}
	return cmds
}

func (r *reader) command(name, usage, summary string) *command.Command {
	cmd := &command.Command{
		Name: name, Usage: usage, Summary: summary, Group: "Reading", Args: command.Between(1, 1), Run: r.run,
		Flags: func(flags *pflag.FlagSet) {
			if r.op != "deltas" && !r.opts.NoStreaming {
				flags.BoolVarP(&r.follow, "follow", "f", false, "Go on printing, one line for each value.")
			}
			jsonFlag(flags, new(bool))
		},
	}
	if r.op == "get" {
		cmd.Args = command.Between(1, 2)
	}
	var names []command.Candidate
	for _, m := range r.members {
		names = append(names, command.Candidate{Value: m.Name, Doc: m.Doc})
		cmd.Help += fmt.Sprintf("  %s (%s): %s\n", m.Name, m.Kind, m.Doc)
		words := []string{name, m.Name}
		if r.op == "get" && m.HasInput() {
			words = append(words, argumentOf(m))
		}
		if m.Kind == surface.KindEvent {
			words = append(words, "--follow")
		}
		cmd.Examples = append(cmd.Examples, r.line(words...))
	}
	cmd.Help = "Members:\n" + cmd.Help
	cmd.Complete = func(_ context.Context, c *command.Call, _ string) []command.Candidate {
		if len(c.Args) > 0 {
			return nil
		}
		return names
	}
	return cmd
}

func argumentOf(m *surface.Member) string {
	if m.Kind == surface.KindCollection {
		return "KEY"
	}
	return "INPUT"
}

func (r *reader) member(name string) (*surface.Member, error) {
	var names []string
	for _, m := range r.members {
		if m.Name == name {
			return m, nil
		}
		names = append(names, m.Name)
	}
	hint := cmp.Or(command.DidYouMean(name, names), "; choose from "+strings.Join(names, ", "))
	if r.op != "get" {
		return nil, command.Usagef("%q is no collection with keys%s", name, hint)
	}
	return nil, command.Usagef("%q is nothing that can be read%s", name, hint)
}

func (r *reader) input(m *surface.Member, args []string) ([]byte, error) {
	switch {
	case r.op != "get":
		return nil, nil
	case m.Kind == surface.KindEvent && !r.follow:
		return nil, fmt.Errorf("%s is an event, which has no current value: add --follow", m.Name)
	case len(args) > 0 && !m.HasInput():
		return nil, fmt.Errorf("%s takes no key or input", m.Name)
	case len(args) > 0:
		return m.ParseInput(args[0])
	}
	if err := m.Validate(nil); err != nil {
		return nil, fmt.Errorf("%s needs its %s: %w", m.Name, argumentOf(m), err)
	}
	return nil, nil
}

func (r *reader) run(ctx context.Context, c *command.Call) error {
	m, err := r.member(c.Args[0])
	if err != nil {
		return err
	}
	input, err := r.input(m, c.Args[1:])
	if err != nil {
		return command.Usagef("%w", err)
	}
	return r.connected(ctx, c, func(client *surface.Client) error {
		if !r.follow {
			return r.once(ctx, c, client, m, input)
		}
		for item, err := range client.StreamItem(ctx, m.Tag(r.op), input) {
			if err == nil {
				err = printLine(c, orAbsent(c, item))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *reader) once(ctx context.Context, c *command.Call, client *surface.Client, m *surface.Member, input []byte) error {
	if err := client.Connect(ctx); err != nil {
		return err
	}
	budget := cmp.Or(r.opts.ReadTimeout, defaultReadTimeout)
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	value, present, err := client.Read(ctx, m.Tag(r.op), input)
	if err != nil {
		return fmt.Errorf("reading %s within %s: %w", strings.Join(c.Args, " "), budget, err)
	}
	return printValue(c, orAbsent(c, surface.Item[[]byte]{Value: value, Present: present}))
}

func orAbsent(c *command.Call, item surface.Item[[]byte]) []byte {
	if item.Present {
		return item.Value
	}
	absent, _ := json.Marshal(struct { // strings always encode with these options
		Member  string `json:"member"`
		Key     string `json:"key"`
		Present bool   `json:"present"`
		Why     string `json:"why"`
	}{c.Args[0], c.Args[len(c.Args)-1], false, "absent"}, answerOptions())
	return absent
}
