package mask_test

import (
	"bytes"
	"encoding/base64"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/odu-ci/odu/odu/internal/worker/mask"
)

func TestSecretsInsideOtherValues(t *testing.T) {
	for variable, secret := range map[string]string{
		"DATABASE_URL=postgres://app:ab/cd#ef?gh@db/x":                               "ab/cd#ef?gh",
		"BROKER=amqp://app:with@an-at-sign@mq/x":                                     "with@an-at-sign",
		"DB=user:my:sql/pass@tcp(db)/x":                                              "my:sql/pass",
		"HTTPS_PROXY=me:proxy-pass@proxy:3128":                                       "proxy-pass",
		"DB=postgres://app:hunter2@db/x":                                             "app:hunter2",
		"BLOB=https://example.com/c?sv=1&sig=signed-address":                         "signed-address",
		"SSHPASS=over-ssh-1":                                                         "over-ssh-1",
		"DB=Server=db;PWD=two words here;":                                           "two words here",
		"DB=Driver={x};Pwd={semi;colon}":                                             "semi;colon",
		"DB=host=db password='in quotes 1' user=me":                                  "in quotes 1",
		"OPTS=--user me --password as-an-option":                                     "as-an-option",
		"OPTS=--define=password=nested-value":                                        "nested-value",
		"OPTS=-H 'Authorization: Bearer in-a-header'":                                "in-a-header",
		`GCP={"type":"x","a":[{"private_key":"line-one-1\nline\u002dtwo-2\n"}]}`:     "line-two-2",
		"REGISTRY_AUTH=" + base64.StdEncoding.EncodeToString([]byte("me:decoded-1")): "decoded-1",
	} {
		if got := mask.String(secret, mask.Secrets([]string{variable}, nil)); got != mask.Replacement {
			t.Errorf("of %s, %q shows as %q", variable, secret, got)
		}
	}
	for _, variable := range []string{
		"DB=postgres://postgres:postgres@db/production", "DB=mysql://root:root@db/x", "IMAGE=node:22-bookworm@sha256:0123",
		"REGISTRY=https://example.com:8443/some/path/@scope", "REMOTE=git@example.com:acme/widgets.git",
		"OLDPWD=/gone/project", "GIT_ASKPASS=some-helper", "PROXY_BYPASS=example.com",
		`GCP={"type":"service_account","token_uri":"https://example.com/token"}`,
	} {
		if got := mask.Secrets([]string{variable}, nil); len(got) > 0 {
			t.Errorf("%s has the secrets %q", variable, got)
		}
	}
}

func TestWhatRealProgramsMakeOfASecretIsMasked(t *testing.T) {
	const script = `
		(set -x; : "$A_TOKEN") 2>&1; export -p | grep A_TOKEN; printf '%q\n' "$A_TOKEN"
		dash -c 'export -p' | grep A_TOKEN; LC_ALL=C printf '%q\n' "$A_TOKEN"
		jq -nr 'env.A_TOKEN | ., @json, (@json | @json), @uri, @html, @sh'; jq -na env.A_TOKEN`
	rapid.Check(t, func(t *rapid.T) {
		secret := "HEAD" + rapid.StringMatching(`[ -~é🙂]{1,6}`).Draw(t, "middle") + "TAIL"
		env := []string{"A_TOKEN=" + secret, "LANG=C.UTF-8", "PATH=" + os.Getenv("PATH")}
		cmd := exec.Command("bash", "-c", script)
		cmd.Env = env
		out, err := cmd.Output()
		got := mask.String(string(out), mask.Secrets(env, nil))
		if err != nil || strings.Contains(got, "HEAD") || strings.Count(got, mask.Replacement) < 12 {
			t.Fatalf("%v:\n%s", err, got)
		}
	})
}

func TestQuotingThatDependsOnNeighboursIsMasked(t *testing.T) {
	const script = `dash -c 'export -p' | grep A_TOKEN; printf '%q\n' "$A_TOKEN"`
	for _, secret := range []string{"HEAD''TAIL", "HEAD'''a'TAIL", "HEAD-TAIL'", "''HEAD-TAIL''", "HEAD:~a=~b~TAIL"} {
		cmd := exec.Command("bash", "-c", script)
		cmd.Env = []string{"A_TOKEN=" + secret, "PATH=" + os.Getenv("PATH")}
		out, err := cmd.Output()
		got := mask.String(string(out), mask.Secrets(cmd.Env, nil))
		if err != nil || strings.Contains(got, "HEAD") || strings.Count(got, mask.Replacement) != 2 {
			t.Errorf("%s: %v:\n%s", secret, err, got)
		}
	}
}

func TestTheBase64OfASecretIsMasked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-z][!-~]{11,90}`).Draw(t, "secret")
		before := rapid.StringMatching(`[a-z:]{0,5}`).Draw(t, "before")
		secrets := mask.Secrets([]string{"A_TOKEN=" + secret}, nil)
		if got := mask.String(base64.StdEncoding.EncodeToString([]byte(secret+"\n")), secrets); got != mask.Replacement {
			t.Fatalf("by itself it shows as %q", got)
		}
		got := mask.String(base64.RawURLEncoding.EncodeToString([]byte(before+secret+"!")), secrets)
		if len(got) > len("12345678***123") {
			t.Fatalf("after %q it shows as %q", before, got)
		}
	})
}

// The tokens are put together here, so that no scanner takes this file for a leak.
func TestWellKnownShapesAreMaskedHoweverTheyAreCut(t *testing.T) {
	body, line := strings.Repeat("Qz7", 12), strings.Repeat("Qz7+", 16)
	begin, end := "-----BEGIN RSA PRIVATE"+" KEY-----", "-----END RSA PRIVATE KEY-----"
	cases := [][2]string{
		{"a ghp_" + body + ".", "a ***."},
		{"https://x:github_pat_" + body + "_" + body + "@h", "https://x:***@h"},
		{"npm_" + body, "***"},
		{"id=AKIA" + strings.Repeat("QZ77", 4) + "&", "id=***&"},
		{"xoxb-12345-" + body + " xoxp-" + body, "*** ***"},
		{"\x1b[31mghs_\x1b[m" + body + "\n", "\x1b[31m***\x1b[m\n"},
		{begin + "\n" + line + "\n" + line + "\nQz7=\n" + end + "\nnext\n", begin + "\n***\n***\n***\n" + end + "\nnext\n"},
		{"app | " + begin + "\r\napp | " + line + "\r\napp | Qz7=\r\n", "app | " + begin + "\r\napp | ***\r\napp | ***\r\n"},
		{`{"k":"` + begin + `\n` + line + `\nQz7=\n` + end + `","t":"gho_` + body + `"}`, `{"k":"` + begin + `\***` + end + `","t":"***"}`},
		{"want " + begin + "\nghu_" + body + "\nfailed\n", "want " + begin + "\n***\nfailed\n"},
	}
	for _, plain := range []string{
		"npm_package_config_some_long_setting_of_this_package ghp_short ASIAPACIFICREGIONALOFFICES xoxo-" + body,
		"-----BEGIN CERTIFICATE-----\n" + line + "\n",
		"no " + begin + " found\n1\n2\n3\n4\n5\n" + line + "\n",
	} {
		cases = append(cases, [2]string{plain, plain})
	}
	for _, c := range cases {
		if got := mask.String(c[0], nil); got != c[1] {
			t.Errorf("%q shows as %q", c[0], got)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		c := rapid.SampledFrom(cases).Draw(t, "case")
		var out bytes.Buffer
		w := mask.NewWriter(&out, nil)
		for rest := c[0]; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "write")
			_, _ = w.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		_ = w.Close()
		got := out.String()
		if c[0] == c[1] && got != c[0] || c[0] != c[1] && strings.Contains(strings.ToLower(got), "qz7") ||
			strings.Count(got, mask.Replacement) != strings.Count(c[1], mask.Replacement) {
			t.Fatalf("%q shows as %q", c[0], got)
		}
	})
}
