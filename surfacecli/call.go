package surfacecli

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli/command"
)

const (
	exitRefused  = 1
	exitNoAnswer = 3
)

// connected runs use with a client of the endpoint, and gives the errors of its
// calls their exit codes.
func (s *scope) connected(ctx context.Context, c *command.Call, use func(*surface.Client) error) error {
	endpoint, err := s.opts.Endpoint(ctx, c)
	if err != nil {
		return noAnswer(ctx, "no endpoint", err)
	}
	client, err := endpoint.Open(ctx)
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
	switch {
	case !ok:
		return err
	case failure.Kind == surface.Transport:
		return noAnswer(ctx, "no answer from "+endpoint.Name, err)
	}
	fmt.Fprintf(c.Stderr, "%s\n", failure.JSON())
	return command.Exit(exitRefused, nil)
}

func noAnswer(ctx context.Context, what string, err error) error {
	if ctx.Err() != nil || command.HasExit(err) {
		return err
	}
	return command.Exit(exitNoAnswer, fmt.Errorf("%s: %w", what, err))
}

func answerOptions() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsonv1.FormatDurationAsNano(true))
}

// printValue writes an answer. A terminal changes its spacing and nothing else.
func printValue(c *command.Call, value []byte) error {
	if len(value) == 0 {
		value = []byte("null")
	}
	if c.Terminal() != nil {
		var err error
		if value, err = jsontext.AppendFormat(nil, value, answerOptions(), jsontext.WithIndent("  ")); err != nil {
			return err
		}
	}
	return printLine(c, value)
}

func printLine(c *command.Call, value []byte) error {
	_, err := fmt.Fprintf(c.Stdout, "%s\n", value)
	return err
}
