package cli

import (
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/internal/service/daemon"
)

func (a *app) webCommand() *cobra.Command {
	var open, foreground, upgrade, stop bool
	cmd := &cobra.Command{
		Use:     "web",
		GroupID: groupFaces,
		Short:   "Start your service if it is not running, and print its address.",
		Long:    "The service serves the browser app and MCP over HTTP. Runs go on through --upgrade and --stop.",
		Example: examples("odu web --open", "odu web --upgrade"),
		RunE: a.local(plainExits, func(ctx context.Context) error {
			switch {
			case a.origin != "" || a.noService:
				return usagef("odu web manages your own service, whose address is ODU_WEB_ORIGIN: " +
					"leave out --origin and --no-service")
			case (stop || foreground) && (open || upgrade) || stop && foreground:
				return usagef("--stop and --foreground each go alone")
			case stop:
				return a.stopService(ctx)
			case foreground:
				return a.ports.Serve(ctx, a.env, func(origin string) { fmt.Fprintln(a.out, origin) })
			}
			converge := daemon.Ensure
			if upgrade {
				converge = daemon.Upgrade
			}
			status, err := converge(ctx, a.env)
			if err != nil {
				return err
			}
			for _, note := range status.Notes {
				a.note(note)
			}
			if err := a.printf("%s\n", status.Origin); err != nil || !open {
				return err
			}
			return a.openBrowser(ctx, status.Origin)
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&open, "open", false, "Also open the address in your browser.")
	f.BoolVar(&foreground, "foreground", false, "Be the service, until Ctrl-C.")
	f.BoolVar(&upgrade, "upgrade", false, "Replace the running service by this build, with this shell's settings.")
	f.BoolVar(&stop, "stop", false, "Stop the service.")
	return cmd
}

func (a *app) stopService(ctx context.Context) error {
	stopped, err := daemon.Stop(ctx, a.env)
	switch {
	case err != nil:
		return err
	case stopped:
		return a.printf("Stopped the service. Its runs go on.\n")
	}
	return a.printf("The service is not running.\n")
}

// openBrowser does not wait: an opener may last as long as the browser.
func (a *app) openBrowser(ctx context.Context, url string) error {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	if err := a.env.Command(context.WithoutCancel(ctx), opener, url).Start(); err != nil {
		return fmt.Errorf("cannot open a browser (%w); open %s yourself", err, url)
	}
	return nil
}
