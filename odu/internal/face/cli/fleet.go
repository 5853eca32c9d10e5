package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/surfacecli/command"
)

// onPlatforms completes a command whose arguments are platforms.
func (a *app) onPlatforms(cmd command.Command) *command.Command {
	cmd.Usage, cmd.Group = "[PLATFORM...]", groupPipeline
	cmd.Args, cmd.Complete = command.AtLeast(0), a.completer(a.platformCandidates)
	if cmd.Flags == nil {
		cmd.Flags = a.formatFlag
	}
	return &cmd
}

func (a *app) hostsCommand() *command.Command {
	return a.onPlatforms(command.Command{
		Name: "hosts", Summary: "List the hosts, whether each answers, and who holds its slots.",
		Examples: []string{"odu hosts", "odu hosts aarch64-darwin -o json"},
		Run: a.connected(plainExits, func(ctx context.Context) error {
			out, err := client.Call(ctx, a.client, api.VenueProbe, api.ProbeInput{Platforms: a.call.Args})
			if err != nil {
				return err
			}
			rows := [][]string{{"PLATFORM", "HOST", "STATE", "IN USE", ""}}
			for _, h := range out.Hosts {
				notes, named := []string{h.Detail}, map[string]bool{}
				for _, holder := range h.Holders {
					if name := text.Join(" ", holder.Holder, holder.Run); !named[name] { // a sharded run has several slots
						notes, named[name] = append(notes, name+" for "+text.Duration(time.Now().UnixMilli()-holder.SinceMs)), true
					}
				}
				rows = append(rows, []string{
					h.Platform, h.Host, string(h.State), fmt.Sprintf("%d/%d", len(h.Holders), h.Slots), text.Inline(text.Join(", ", notes...)),
				})
			}
			return a.answer(out, table(rows)+"\nHosts file: "+hostsFile(out.HostsSource)+"\n")
		}),
	})
}

func (a *app) leaseCommand() *command.Command {
	var in api.HoldInput
	return a.onPlatforms(command.Command{
		Name: "lease", Summary: "Keep a slot on each platform for this checkout's runs.",
		Help:     "It answers at once, held or waiting, and lasts until odu release. Exits 1 if a platform is neither.",
		Examples: []string{"odu lease aarch64-darwin"},
		Flags: func(f *pflag.FlagSet) {
			f.BoolVar(&in.NoWait, "no-wait", false, "Fail instead of queueing when every slot is taken.")
			a.formatFlag(f)
		},
		Run: a.connected(plainExits, func(ctx context.Context) error {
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
	})
}

func (a *app) releaseCommand() *command.Command {
	return a.onPlatforms(command.Command{
		Name: "release", Summary: "Give back the slots that odu lease keeps.",
		Help:     "A run that is using one finishes first.",
		Examples: []string{"odu release"},
		Run: a.connected(plainExits, func(ctx context.Context) error {
			out, err := client.Call(ctx, a.client, api.VenueRelease, api.ReleaseInput{Checkout: a.dir, Platforms: a.call.Args})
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
