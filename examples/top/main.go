// Top shows this machine's load and processes from a per-user daemon, in a
// terminal, over MCP and on a web page.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/examples/top/monitor"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli"
	"github.com/odu-ci/odu/surfacemcp"
)

var verbs = []*surface.Verb{monitor.Busiest}

func main() {
	d, err := newDaemon()
	if err != nil {
		log.Fatal(err)
	}
	root := surfacecli.Command(surfacecli.Options{
		Name: "top", Expose: monitor.Public, Verbs: verbs, Endpoint: surfacecli.Fixed(d.Home.Socket, d.dial),
		Annotate: map[string]surfacecli.Annotation{
			"proc_kill": {Positional: []string{"pid"}},
			"busiest":   {Render: surfacecli.Text(table)},
		},
	})
	root.AddCommand(
		&cobra.Command{Use: "web", Short: "Print the address of the page.", RunE: d.web},
		&cobra.Command{Use: "mcp", Short: "Speak MCP on standard input and output.", RunE: d.mcp},
		&cobra.Command{Use: "stop", Short: "Stop the daemon.", RunE: d.stop},
		&cobra.Command{Use: "daemon", Hidden: true, RunE: d.run},
	)
	os.Exit(surfacecli.Main(context.Background(), root, os.Args[1:]))
}

func table(w io.Writer, processes []monitor.Process) error {
	text := "    PID   %CPU    MiB  COMMAND\n"
	for _, p := range processes {
		// Quoted, since a process chooses its own name.
		text += fmt.Sprintf("%7d %6.1f %6d  %s\n", p.PID, p.CPU, p.Memory>>20, strconv.Quote(p.Command))
	}
	_, err := io.WriteString(w, text)
	return err
}

func (d *daemon) web(cmd *cobra.Command, _ []string) error {
	status, err := d.Ensure(cmd.Context())
	if err == nil {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), status.Origin)
	}
	return err
}

func (d *daemon) mcp(cmd *cobra.Command, _ []string) error {
	face, err := surfacemcp.New(surfacemcp.Options{Name: "top", Expose: monitor.Public, Verbs: verbs})
	if err != nil {
		return err
	}
	return face.ServeStdio(cmd.Context(), surface.NewClient(d.dial))
}

func (d *daemon) stop(cmd *cobra.Command, _ []string) error {
	_, err := d.Stop(cmd.Context())
	return err
}
