package surfacecli

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface"
)

// connected runs use with a client of the endpoint, and gives the errors of its
// calls their exit codes.
func (s *scope) connected(cmd *cobra.Command, use func(*surface.Client) error) error {
	ctx := cmd.Context()
	endpoint, err := s.opts.Endpoint(ctx, cmd)
	if err != nil {
		return noAnswer(ctx, "no endpoint", err)
	}
	client, err := endpoint.Open(ctx)
	if failure, ok := errors.AsType[*surface.Error](err); ok && failure.Kind == surface.Refused {
		return refused(cmd, failure)
	}
	if err != nil {
		return noAnswer(ctx, "no answer from "+endpoint.Name, err)
	}
	if endpoint.Close != nil {
		defer endpoint.Close()
	}
	defer client.Close()
	if s.key != "" {
		client = client.Sibling(s.key)
	}
	err = use(client)
	failure, ok := errors.AsType[*surface.Error](err)
	if !ok {
		return err
	}
	if failure.Kind == surface.Transport {
		return noAnswer(ctx, "no answer from "+endpoint.Name, err)
	}
	return refused(cmd, failure)
}

func refused(cmd *cobra.Command, failure *surface.Error) error {
	cmd.PrintErrf("%s\n", failure.JSON())
	cmd.SilenceErrors = true // standard error holds that one line of JSON
	return &exitError{code: exitFailed, err: failure, printed: true}
}

func noAnswer(ctx context.Context, what string, err error) error {
	if ctx.Err() != nil || hasExit(err) {
		return err
	}
	return Exit(exitNoAnswer, fmt.Errorf("%s: %w", what, err))
}

func answerOptions() json.Options {
	return json.JoinOptions(
		jsontext.AllowInvalidUTF8(true),
		jsontext.AllowDuplicateNames(true),
	)
}

// printValue writes an answer. A terminal changes its spacing and nothing else.
func printValue(cmd *cobra.Command, value []byte) error {
	if len(value) == 0 {
		value = []byte("null")
	}
	if Terminal(cmd) == nil {
		return printLine(cmd, value)
	}
	indented, err := jsontext.AppendFormat(nil, value, answerOptions(), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return printLine(cmd, indented)
}
