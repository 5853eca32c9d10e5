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

	"github.com/odu-ci/odu/examples/top/monitor"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli"
	"github.com/odu-ci/odu/surfacecli/command"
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
	root.Commands = []*command.Command{
		{Name: "web", Summary: "Print the address of the page.", Run: d.web},
		{Name: "mcp", Summary: "Speak MCP on standard input and output.", Run: d.mcp},
		{Name: "stop", Summary: "Stop the daemon.", Run: d.stop},
		{Name: "daemon", Hidden: true, Run: d.run},
		command.Completion(),
	}
	os.Exit(command.Main(context.Background(), root, os.Args[1:]))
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

func (d *daemon) web(ctx context.Context, c *command.Call) error {
	status, err := d.Ensure(ctx)
	if err == nil {
		_, err = fmt.Fprintln(c.Stdout, status.Origin)
	}
	return err
}

func (d *daemon) mcp(ctx context.Context, _ *command.Call) error {
	face, err := surfacemcp.New(surfacemcp.Options{Name: "top", Expose: monitor.Public, Verbs: verbs})
	if err != nil {
		return err
	}
	return face.ServeStdio(ctx, surface.NewClient(d.dial))
}

func (d *daemon) stop(ctx context.Context, _ *command.Call) error {
	_, err := d.Stop(ctx)
	return err
}
