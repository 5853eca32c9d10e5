package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/build"
)

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		GroupID: groupSetup,
		Short:   "Print this build's version.",
		Example: examples("odu version -o json"),
		RunE: a.local(plainExits, func(context.Context) error {
			b := build.Info()
			if a.json() {
				return a.printJSON(struct {
					api.Build
					ProtocolVersion string `json:"protocolVersion"`
					StorageVersion  int    `json:"storageVersion"`
				}{b, api.ProtocolVersion, api.StorageVersion})
			}
			commit := ""
			if b.Commit != "" {
				commit = "commit " + b.Commit + ", "
			}
			return a.printf("odu %s (%sbuild %s, protocol %s, storage %d)\n",
				b.OduVersion, commit, b.BuildID, api.ProtocolVersion, api.StorageVersion)
		}),
	}
	a.formatFlag(cmd.Flags())
	return cmd
}
