package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

// onPlatforms completes a command whose arguments are platforms.
func (a *app) onPlatforms(cmd *cobra.Command, flags ...func(*pflag.FlagSet)) *cobra.Command {
	cmd.Use += " [PLATFORM...]"
	cmd.GroupID = groupPipeline
	cmd.Args = cobra.ArbitraryArgs
	cmd.ValidArgsFunction = a.completer(a.platformCandidates)
	for _, declare := range flags {
		declare(cmd.Flags())
	}
	a.formatFlag(cmd.Flags())
	return cmd
}

func (a *app) hostsCommand() *cobra.Command {
	return a.onPlatforms(&cobra.Command{
		Use:     "hosts",
		Short:   "List the hosts, whether each answers, and who holds its slots.",
		Example: examples("odu hosts", "odu hosts aarch64-darwin -o json"),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			out, err := client.Call(ctx, a.client, api.VenueProbe, api.ProbeInput{Platforms: a.call.Args})
			if err != nil {
				return err
			}
			rows := [][]string{{"PLATFORM", "HOST", "STATE", "IN USE", ""}}
			for _, h := range out.Hosts {
				inUse := fmt.Sprintf("%d/%d", len(h.Holders), h.Slots)
				notes := text.Join(", ", h.Detail, holders(h.Holders))
				rows = append(rows, []string{h.Platform, h.Host, string(h.State), inUse, text.Inline(notes)})
			}
			return a.answer(out, table(rows)+"\nHosts file: "+hostsFile(out.HostsSource)+"\n")
		}),
	})
}

// holders names each holder once, although a sharded run has several slots.
func holders(slots []api.SlotHolder) string {
	var words []string
	named := map[string]bool{}
	for _, slot := range slots {
		name := text.Join(" ", slot.Holder, slot.Run)
		if !named[name] {
			named[name] = true
			words = append(words, name+" for "+text.Duration(time.Now().UnixMilli()-slot.SinceMs))
		}
	}
	return text.Join(", ", words...)
}

func (a *app) leaseCommand() *cobra.Command {
	var in api.HoldInput
	noWaitFlag := func(f *pflag.FlagSet) {
		f.BoolVar(&in.NoWait, "no-wait", false, "Fail instead of queueing when every slot is taken.")
	}
	return a.onPlatforms(&cobra.Command{
		Use:     "lease",
		Short:   "Keep a slot on each platform for this checkout's runs.",
		Long:    "It answers at once, held or waiting, and lasts until odu release. Exits 1 if a platform is neither.",
		Example: examples("odu lease aarch64-darwin"),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			in.Checkout, in.Platforms = a.dir, a.call.Args
			out, err := client.Call(ctx, a.client, api.VenueHold, in)
			if err != nil {
				return err
			}
			var rows [][]string
			for _, hold := range out.Results {
				rows = append(rows, []string{hold.Platform, string(hold.Status), text.Inline(hold.Message)})
			}
			verdict := exit(exitPassed)
			if !out.OK {
				verdict = exitFailed
			}
			return orVerdict(a.answer(out, table(rows)), verdict)
		}),
	}, noWaitFlag)
}

func (a *app) releaseCommand() *cobra.Command {
	return a.onPlatforms(&cobra.Command{
		Use:     "release",
		Short:   "Give back the slots that odu lease keeps.",
		Long:    "A run that is using one finishes first.",
		Example: examples("odu release"),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			in := api.ReleaseInput{Checkout: a.dir, Platforms: a.call.Args}
			out, err := client.Call(ctx, a.client, api.VenueRelease, in)
			if err != nil {
				return err
			}
			if len(out.Platforms) == 0 {
				return a.answer(out, "Nothing was held.\n")
			}
			return a.answer(out, "Released "+strings.Join(out.Platforms, ", ")+".\n")
		}),
	})
}
