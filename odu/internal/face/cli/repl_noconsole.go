//go:build noconsole

package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func (a *app) replCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "repl",
		Hidden:             true,
		Args:               cobra.ArbitraryArgs,
		DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("this build has no console; build Odu without the tag noconsole")
		},
	}
}
