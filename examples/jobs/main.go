// Jobs is a job queue for a team: bearer tokens, two roles and a view for each caller, on every face.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacecli"
	"github.com/odu-ci/odu/surfacemcp"
)

var (
	databasePath = cmp.Or(os.Getenv("JOBS_DB"), "jobs.db")
	listenOrigin = cmp.Or(os.Getenv("JOBS_LISTEN"), "http://127.0.0.1:8083")
	serviceURL   = cmp.Or(os.Getenv("JOBS_URL"), listenOrigin) // as its users reach it

	dial = surfaceapp.Dial(serviceURL, surfaceapp.WithToken(func(context.Context) (string, error) {
		return os.Getenv("JOBS_TOKEN"), nil
	}))
)

func main() {
	root := surfacecli.Command(surfacecli.Options{
		Name: "jobs", Expose: forOperators, Endpoint: surfacecli.Fixed(serviceURL, dial),
	})
	runServer := func(cmd *cobra.Command, _ []string) error { return serve(cmd.Context()) }
	root.AddCommand(
		&cobra.Command{Use: "serve", Short: "Serve the queue.", Args: cobra.NoArgs, RunE: runServer},
		&cobra.Command{Use: "mcp", Short: "Speak MCP on standard input and output.", Args: cobra.NoArgs, RunE: speakMCP},
		tokenCommand(),
	)
	os.Exit(surfacecli.Main(context.Background(), root, os.Args[1:]))
}

func speakMCP(cmd *cobra.Command, _ []string) error {
	face, err := surfacemcp.New(surfacemcp.Options{Name: "jobs", Expose: forOperators, ListOnlyAllowed: true})
	if err != nil {
		return err
	}
	return face.ServeStdio(cmd.Context(), surface.NewClient(dial))
}

func tokenCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "token USER", Short: "Make a token, on the server's machine.", Args: cobra.ExactArgs(1)}
	isOperator := cmd.Flags().Bool("operator", false, "let the user see and finish all jobs, and revoke tokens")
	lifetime := cmd.Flags().Duration("for", 30*24*time.Hour, "how long the token lasts")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		db, err := openDatabase(databasePath)
		if err != nil {
			return err
		}
		defer db.Close()
		user := User{Name: args[0], Role: member}
		if *isOperator {
			user.Role = operator
		}
		token, err := newTokens(db).issue(cmd.Context(), user, time.Now().Add(*lifetime))
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
		return err
	}
	return cmd
}
