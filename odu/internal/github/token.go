package github

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// These are gh's variables, in its order.
var (
	cloudTokens  = []string{"GH_TOKEN", "GITHUB_TOKEN"}
	serverTokens = []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
)

// tokenVariables follows gh: one pair is for the hosts that GitHub runs, and the other for everyone else's servers.
// A relay on this machine is the user's own, and may have either.
func tokenVariables(host string, relay bool) []string {
	switch {
	case host == publicHost || strings.HasSuffix(host, ".ghe.com"):
		return cloudTokens
	case relay:
		return slices.Concat(cloudTokens, serverTokens)
	}
	return serverTokens
}

// findToken gives the token for a host. Its errors are no_credential refusals.
func findToken(ctx context.Context, env environ.Env, host string, relay bool) (string, error) {
	variables := tokenVariables(host, relay)
	for _, name := range variables {
		if token := strings.TrimSpace(env.Get(name)); token != "" {
			return token, nil
		}
	}
	token, err := storedToken(ctx, env, host)
	if err == nil {
		return token, nil
	}
	login := []string{"gh", "auth", "login"}
	if host != publicHost {
		login = append(login, "--hostname", host)
	}
	return "", api.Refuse(api.NoCredential, "no GitHub token for %s (%v): set %s, or run `%s`. "+
		"An agent must pass the variable on to `odu mcp`, which Codex does only if env_vars names it",
		host, err, variables[0], api.CommandLine(login...)).Suggest(login...)
}

// storedToken asks gh for the token of its login.
func storedToken(ctx context.Context, env environ.Env, host string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// Some versions of gh answer with another host's variable when they have nothing better.
	env = env.Without(slices.Concat(cloudTokens, serverTokens)...)
	cmd := env.Command(ctx, "gh", "auth", "token", "--hostname", host)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	token := strings.TrimSpace(string(out))
	failed, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("gh is not on the PATH")
	case exited && len(failed.Stderr) > 0:
		return "", errors.New("gh: " + oneLine(string(failed.Stderr), 120))
	case err != nil:
		return "", errors.New("gh: " + err.Error())
	case token == "":
		return "", errors.New("gh has none")
	}
	return token, nil
}
