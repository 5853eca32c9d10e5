// Fleet-top mirrors the top example from several machines over ssh, and serves them all on one link.
package main

import (
	"cmp"
	"context"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/examples/top/monitor"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacecli"
)

var (
	fleet  = surface.New("fleet-top", "1.0")
	hosts  = surface.NewCollection[host](fleet, "hosts", "How the link to each machine stands.")
	public = monitor.Public.With(hosts)
	origin = cmp.Or(os.Getenv("FLEET_ORIGIN"), "http://127.0.0.1:8081")
)

type host struct {
	State   surface.ClientState `json:"state" doc:"Unless it is connected, its data is the last that was seen."`
	Problem string              `json:"problem,omitzero"`
}

func main() {
	// Each machine is a sibling surface, under its name made into one word.
	machines, siblings := map[string]string{}, map[string]*surface.Surface{}
	for name := range strings.FieldsSeq(os.Getenv("FLEET_HOSTS")) {
		key := regexp.MustCompile(`[^\w-]+`).ReplaceAllString(name, "-")
		if other, taken := machines[key]; taken {
			log.Fatalf(
				"FLEET_HOSTS: %s and %s would both be called %s; give one an alias in ssh's configuration",
				other,
				name,
				key,
			)
		}
		machines[key], siblings[key] = name, monitor.Top
	}
	root := &cobra.Command{Use: "fleet-top"}
	err := surfacecli.Mount(root, surfacecli.Options{
		Expose: public, Siblings: siblings, Endpoint: surfacecli.Fixed(origin, surfaceapp.Dial(origin)),
	})
	if err != nil {
		log.Fatal(err)
	}
	root.AddCommand(
		&cobra.Command{
			Use:   "serve",
			Short: "Mirror the machines in FLEET_HOSTS.",
			RunE: func(cmd *cobra.Command, _ []string) error {
				return serve(cmd.Context(), machines)
			},
		},
		&cobra.Command{Use: "agent", Hidden: true, RunE: agent},
	)
	os.Exit(surfacecli.Main(context.Background(), root, os.Args[1:]))
}
