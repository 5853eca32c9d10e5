package surfacecli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface"
)

// The headings under which help lists the commands.
const (
	groupVerbs    = "Verbs"
	groupReading  = "Reading"
	groupSiblings = "Siblings"
)

// Command returns a command that holds the generated ones, named by the last
// word of opts.Name. Use it as a program's root, or add it to a larger tree.
// It panics where [Mount] returns an error.
func Command(opts Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:          opts.Name[strings.LastIndexByte(opts.Name, ' ')+1:],
		SilenceUsage: true,
	}
	expectSubcommand(cmd)
	if err := Mount(cmd, opts); err != nil {
		panic(err)
	}
	return cmd
}

// Mount adds the generated commands to parent, and dials nothing. They take the
// persistent flags of parent and of the commands above it. A field with the name
// of such a flag is spelt --field-NAME.
//
// It fails if two commands would share a name, or if an annotation names no verb or field.
func Mount(parent *cobra.Command, opts Options) error {
	if opts.Name == "" {
		opts.Name = parent.CommandPath()
	}
	if err := mount(parent, &opts); err != nil {
		return fmt.Errorf("surfacecli: %w", err)
	}
	return nil
}

func mount(parent *cobra.Command, opts *Options) error {
	if opts.Endpoint == nil {
		return errors.New("Options.Endpoint is not set")
	}
	scopes, err := scopesOf(opts)
	if err != nil {
		return err
	}
	root, siblings := scopes[0], scopes[1:]
	if err := root.addCommands(parent); err != nil {
		return err
	}
	if err := addList(parent, scopes); err != nil {
		return err
	}
	for _, s := range siblings {
		group := &cobra.Command{Use: s.key, Short: "The " + s.key + " surface."}
		expectSubcommand(group)
		if err := root.add(parent, groupSiblings, group); err != nil {
			return err
		}
		if err := s.addCommands(group); err != nil {
			return err
		}
	}
	return nil
}

// A scope is the root surface, whose key is "", or one sibling.
type scope struct {
	opts    *Options
	key     string
	members []*surface.Member
	verbs   []*surface.Verb
}

// scopesOf returns the root's scope, and then the siblings'.
func scopesOf(opts *Options) ([]*scope, error) {
	parts := opts.Expose.Split(opts.Siblings)
	unused := maps.Clone(opts.Annotate)
	var scopes []*scope
	for _, key := range slices.Sorted(maps.Keys(parts)) {
		var handWritten []*surface.Verb
		if key == "" {
			handWritten = opts.Verbs
		}
		verbs, err := parts[key].Verbs(handWritten...)
		if err != nil {
			return nil, err
		}
		s := &scope{opts: opts, key: key, members: parts[key].Members(), verbs: verbs}
		for _, v := range verbs {
			delete(unused, s.qualify(v.Name))
		}
		scopes = append(scopes, s)
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("annotations for %q name no verb", slices.Sorted(maps.Keys(unused)))
	}
	return scopes, nil
}

func (s *scope) addCommands(parent *cobra.Command) error {
	for _, v := range s.verbs {
		if err := s.addVerb(parent, v); err != nil {
			return err
		}
	}
	return s.addReaders(parent)
}

// add puts cmd under parent, listed under the heading group.
func (s *scope) add(parent *cobra.Command, group string, cmd *cobra.Command) error {
	for _, other := range parent.Commands() {
		if other.Name() == cmd.Name() || other.HasAlias(cmd.Name()) {
			return fmt.Errorf("two commands are named %q", s.qualify(cmd.Name()))
		}
	}
	if !parent.ContainsGroup(group) {
		parent.AddGroup(&cobra.Group{ID: group, Title: group + ":"})
	}
	cmd.GroupID = group
	cmd.Annotations = UsageExit(exitUsage)
	cmd.SilenceUsage = true
	cmd.SetFlagErrorFunc(flagError)
	cmd.Flags().SortFlags = false
	parent.AddCommand(cmd)
	return nil
}

func (s *scope) qualify(name string) string { return strings.TrimSpace(s.key + " " + name) }

// line spells a command line of this scope, for examples.
func (s *scope) line(words ...string) string {
	return s.opts.Name + " " + s.qualify(strings.Join(words, " "))
}

func examples(lines ...string) string { return "  " + strings.Join(lines, "\n  ") }
