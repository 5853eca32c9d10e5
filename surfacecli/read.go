package surfacecli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface"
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

func (s *scope) addReaders(parent *cobra.Command) error {
	get := &reader{scope: s, op: "get"}
	keys := &reader{scope: s, op: "keys"}
	watch := &reader{scope: s, op: "deltas", follow: true}
	for _, m := range s.members {
		if m.Kind == surface.KindProcedure || m.Kind == surface.KindEvent && s.opts.NoStreaming {
			continue
		}
		get.members = append(get.members, m)
		if m.Kind == surface.KindCollection && !m.NoKeys {
			keys.members = append(keys.members, m)
		}
	}
	if !s.opts.NoStreaming {
		watch.members = keys.members
	}
	return errors.Join(
		get.addTo(parent, "get MEMBER [KEY|INPUT]", "Read a cell, an item of a collection, or a stream."),
		keys.addTo(parent, "keys COLLECTION", "List a collection's keys."),
		watch.addTo(parent, "watch COLLECTION", "Print a collection, then each change to it."),
	)
}

// addTo gives parent the reader's command, if it has anything to read.
func (r *reader) addTo(parent *cobra.Command, use, summary string) error {
	if len(r.members) == 0 {
		return nil
	}
	cmd := &cobra.Command{
		Use:               use,
		Short:             summary,
		Long:              summary + "\n\nMembers:",
		Args:              Between(1, 1),
		ValidArgsFunction: r.completeMember,
		RunE:              r.run,
	}
	if r.op == "get" {
		cmd.Args = Between(1, 2)
	}
	var lines []string
	for _, m := range r.members {
		cmd.Long += fmt.Sprintf("\n  %s (%s): %s", m.Name, m.Kind, m.Doc)
		lines = append(lines, r.example(cmd.Name(), m))
	}
	cmd.Example = examples(lines...)
	if err := r.add(parent, groupReading, cmd); err != nil {
		return err
	}
	if r.op != "deltas" && !r.opts.NoStreaming {
		const usage = "Go on printing, one line for each value."
		cmd.Flags().BoolVarP(&r.follow, "follow", freeShorthand(cmd, "f"), false, usage)
	}
	addJSONFlag(cmd)
	return nil
}

func (r *reader) example(command string, m *surface.Member) string {
	words := []string{command, m.Name}
	if r.op == "get" && m.HasInput() {
		words = append(words, argumentOf(m))
	}
	if m.Kind == surface.KindEvent {
		words = append(words, "--follow")
	}
	return r.line(words...)
}

func (r *reader) completeMember(
	cmd *cobra.Command, args []string, prefix string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var names []cobra.Completion
	for _, m := range r.members {
		names = append(names, cobra.CompletionWithDesc(m.Name, m.Doc))
	}
	return OneOf(names...)(cmd, args, prefix)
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
	hint := cmp.Or(DidYouMean(name, names), "; choose from "+strings.Join(names, ", "))
	if r.op != "get" {
		return nil, Usagef("%q is no collection with keys%s", name, hint)
	}
	return nil, Usagef("%q is nothing that can be read%s", name, hint)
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

func (r *reader) run(cmd *cobra.Command, args []string) error {
	m, err := r.member(args[0])
	if err != nil {
		return err
	}
	input, err := r.input(m, args[1:])
	if err != nil {
		return usageError{err}
	}
	ctx := surface.WithHeader(cmd.Context(), surface.VersionHeader, m.Surface().Version())
	return r.connected(cmd, func(client *surface.Client) error {
		if !r.follow {
			// Connecting may start a daemon, which the read's timeout does not cover.
			if err := client.Connect(ctx); err != nil {
				return err
			}
			item, err := r.readOnce(ctx, client, m.Tag(r.op), input)
			if err != nil {
				return fmt.Errorf("reading %s within %s: %w", strings.Join(args, " "), r.timeout(), err)
			}
			return printValue(cmd, valueOrAbsence(args, item))
		}
		for item, err := range client.StreamItem(ctx, m.Tag(r.op), input) {
			if err != nil {
				return err
			}
			if err := printLine(cmd, valueOrAbsence(args, item)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *reader) timeout() time.Duration { return cmp.Or(r.opts.ReadTimeout, defaultReadTimeout) }

func (r *reader) readOnce(
	ctx context.Context, client *surface.Client, tag string, input []byte,
) (surface.Item[[]byte], error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout())
	defer cancel()
	value, present, err := client.Read(ctx, tag, input)
	return surface.Item[[]byte]{Value: value, Present: present}, err
}

// absence is what is printed for an item that the server says it does not have.
type absence struct {
	Member  string `json:"member"`
	Key     string `json:"key"`
	Present bool   `json:"present"`
	Why     string `json:"why"`
}

func valueOrAbsence(args []string, item surface.Item[[]byte]) []byte {
	if item.Present {
		return item.Value
	}
	absent := absence{Member: args[0], Key: args[len(args)-1], Why: "absent"}
	encoded, _ := json.Marshal(absent, answerOptions()) // strings always encode with these options
	return encoded
}
