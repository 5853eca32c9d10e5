//go:build noconsole

package cli

import (
	"context"
	"errors"

	"github.com/odu-ci/odu/surfacecli/command"
)

func (a *app) replCommand() *command.Command {
	return &command.Command{
		Name: "repl", Hidden: true, RawArgs: true,
		Run: func(context.Context, *command.Call) error {
			return errors.New("this build has no console; build Odu without the tag noconsole")
		},
	}
}
