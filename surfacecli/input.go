package surfacecli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface"
)

// input makes the verb's JSON input from its command line.
func (v *verbCommand) input(cmd *cobra.Command, args []string) ([]byte, error) {
	if flag := cmd.Flags().Lookup("input"); flag.Changed {
		flag.Changed = false
		return v.wholeInput(cmd, args)
	}
	for i, word := range args {
		f := v.fieldAt(i)
		if f.form == single && len(f.words) > 0 {
			return nil, fmt.Errorf("%s is given both as an argument and as %s", f.name, spelling(cmd, f))
		}
		f.words = append(f.words, word)
	}
	if v.bare != nil && (v.bare.required || len(args) > 0) {
		return v.bareInput()
	}
	if v.union == nil {
		return v.objectInput(cmd, v.fields)
	}
	fields, err := v.chosenVariant(cmd)
	if err != nil {
		return nil, err
	}
	return v.objectInput(cmd, fields)
}

func (v *verbCommand) objectInput(cmd *cobra.Command, fields []*field) ([]byte, error) {
	input := map[string]any{}
	var missing []string
	for _, f := range fields {
		value, err := f.value()
		switch {
		case err != nil:
			return nil, err
		case value != nil:
			input[f.name] = value
		case f.required && slices.Contains(v.positional, f):
			missing = append(missing, f.placeholder())
		case f.required:
			missing = append(missing, spelling(cmd, f))
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("missing %s", strings.Join(missing, ", "))
	}
	return json.Marshal(input, json.Deterministic(true))
}

func (v *verbCommand) hasFieldFlags() bool {
	return slices.ContainsFunc(v.fields, func(f *field) bool { return len(f.words) > 0 })
}

func (v *verbCommand) bareInput() ([]byte, error) {
	if v.hasFieldFlags() {
		return nil, errors.New("VALUE is the whole input: it cannot be mixed with field flags")
	}
	value, err := v.bare.value()
	if err != nil {
		return nil, err
	}
	if value == nil {
		return nil, errors.New("missing VALUE")
	}
	return json.Marshal(value)
}

func (v *verbCommand) wholeInput(cmd *cobra.Command, args []string) ([]byte, error) {
	if v.hasFieldFlags() || len(args) > 0 {
		return nil, errors.New("--input is the whole input: it cannot be mixed with field flags or arguments")
	}
	if v.inputFlag == "-" {
		return readInput(cmd.Context(), cmd.InOrStdin())
	}
	return []byte(v.inputFlag), nil
}

// readInput reads standard input in a goroutine, since a read from a terminal
// or a pipe does not end with ctx.
func readInput(ctx context.Context, stdin io.Reader) ([]byte, error) {
	var input []byte
	done := make(chan error, 1)
	go func() {
		var err error
		input, err = io.ReadAll(io.LimitReader(stdin, surface.MaxFrame+1))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if len(input) > surface.MaxFrame {
			return nil, fmt.Errorf("the input is larger than %d MiB", surface.MaxFrame>>20)
		}
		return bytes.TrimPrefix(input, []byte("\ufeff")), err
	}
}
