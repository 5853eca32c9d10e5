package mask_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/internal/worker/mask"
	"pgregory.net/rapid"
)

func TestAnyCutsGiveTheSameMaskedText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[ab]{3,9}`), 1, 3).Draw(t, "secrets")
		writes := rapid.SliceOf(rapid.StringMatching(`[aabb\n]{0,9}`)).Draw(t, "writes")
		var got bytes.Buffer
		w := mask.NewWriter(&got, secrets)
		for _, p := range writes {
			if n, err := w.Write([]byte(p)); n != len(p) || err != nil {
				t.Fatal(n, err)
			}
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		text, want, covered := strings.Join(writes, ""), "", 0
		for i := range len(text) {
			end := covered
			for _, secret := range secrets {
				if strings.HasPrefix(text[i:], secret) {
					end = max(end, i+len(secret))
				}
			}
			if i >= covered && end > i {
				want += mask.Replacement
			} else if i >= covered {
				want += text[i : i+1]
			}
			covered = end
		}
		if got.String() != want {
			t.Fatalf("got %q, want %q", got.String(), want)
		}
	})
}

func TestColourHidesNoSecretAndIsKept(t *testing.T) {
	const colour = "\x1b[01;31m"
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[xy]{3,6}`), 1, 3).Draw(t, "secrets")
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"x", "y", "xy", "\n", colour}), 5, 40).Draw(t, "parts"), "")
		var out bytes.Buffer
		w := mask.NewWriter(&out, secrets)
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "write")
			_, _ = w.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		_ = w.Close()
		got, want := out.String(), mask.String(strings.ReplaceAll(text, colour, ""), secrets)
		if strings.ReplaceAll(got, colour, "") != want || strings.Count(got, colour) != strings.Count(text, colour) ||
			!strings.Contains(want, mask.Replacement) && got != text {
			t.Fatalf("%q gave %q", text, got)
		}
	})
}

func TestOrdinaryOutputIsNotHeldBack(t *testing.T) {
	var got bytes.Buffer
	w := mask.NewWriter(&got, mask.Secrets([]string{"A_TOKEN=tok_12345678\nsecond-line"}, nil))
	for _, step := range [][2]string{{"waiting...", "waiting..."}, {" tok_", " "}, {"x\n", "tok_x\n"}, {"tok_12345678\n", "***\n"}} {
		got.Reset()
		if _, err := w.Write([]byte(step[0])); err != nil || got.String() != step[1] {
			t.Errorf("%q gave %q, %v", step[0], got.String(), err)
		}
	}
}

func TestRule(t *testing.T) {
	dir := t.TempDir()
	dotenv := filepath.Join(dir, ".env")
	content := "# note\r\nexport STRIPE_KEY='sk test 1234' # why\r\nnot a pair!\nA_PASS=as it was typed\nB_PASS=${GREETING_2}\nC_PASS=\"open\nDB_PASS=after-the-bad-line\nGREETING=hello-everyone\n"
	multiline := filepath.Join(dir, ".env.keys")
	for path, text := range map[string]string{dotenv: content, multiline: "SSH_KEY=\"-----BEGIN KEY-----\nfirst1234\nsecond1234\n-----END KEY-----\"\n"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	secrets := mask.Secrets([]string{
		"GH_TOKEN=ghp_abcdefgh", "PGPASSWORD=a\"b c/defg", "npm_config__authToken=npm_12345678", "AWS_SECRET_ACCESS_KEY=/base64+value",
		"DATABASE_URL=postgres://app:s3cret%21pass@db/app", "SHORT_TOKEN=abc1234", "POSTGRES_PASSWORD=postgres",
		"GOOGLE_APPLICATION_CREDENTIALS=" + dotenv, "PWD=/gone/project", "SSH_AUTH_SOCK=/gone/agent.1", "GIT_AUTHOR_NAME=some-author",
		"TOKENIZERS_MODEL=some-model-name", "SIGNING_PUBLIC_KEY=public-12345",
		"stripeKey=a<b&cé-1234", "REMOTE=https://ghp_0123456789abcdefgh@example.com/a", "MIRROR=ssh://a-deploy-user-with-a-long-name@example.com", "AUTH_HEADER=Bearer header-1234",
		"DB=Server=db-server;Password=in-a-string;", "JDBC=jdbc:postgresql://db/app?user=some-user&password=in-a-query", "OPTS=-Dsonar.token=in-options -Da=b",
	}, []string{dotenv, multiline, filepath.Join(dir, "absent")})
	for _, text := range []string{
		"ghp_abcdefgh", `a"b c/defg`, `a\"b c/defg`, "a%22b+c%2Fdefg", "npm_12345678", "/base64+value", "s3cret%21pass", "s3cret!pass",
		"sk test 1234", "after-the-bad-line", "first1234", "second1234",
		`a\u003cb\u0026cé-1234`, `a<b&c\u00e9-1234`, "ghp_0123456789abcdefgh", "header-1234", "in-a-string", "in-a-query", "in-options", "as it was typed",
	} {
		if got := mask.String(text, secrets); got != mask.Replacement {
			t.Errorf("%q shows as %q", text, got)
		}
	}
	for _, text := range []string{
		"abc1234", "postgres", dotenv, "/gone/project", "/gone/agent.1", "some-author", "some-model-name", "public-12345", "hello-everyone", "-----BEGIN KEY-----",
		"a-deploy-user-with-a-long-name", "db-server", "some-user", "${GREETING_2}",
	} {
		if got := mask.String(text, secrets); got != text {
			t.Errorf("%q shows as %q", text, got)
		}
	}
}

func TestWhateverJustMakesOfADotenvValueIsMasked(t *testing.T) {
	values := []string{
		`Xk9$mq2vLp-Zr7!abcd`, `Xk9$MQ2_vLp-abcdefg`, `${OUTER}`, `"pre-${OUTER}-post"`, `${inner}`, `$inner/$OUTER`, `abc\ def\ ghi`,
		`'two-'"quoted-parts"`, `"ends-with-a-slash\\"`, `hash#inside-it`, `"dollar\$inside"`, `'lit$ERAL-value'`, `before-a-note # why`,
		"\"first-line\nsecond-line\"", `"third-line\nfourth-line"`, `pässwörd$é-ünïcode`, `two$$dollars-in-a-row`, `ends-with-dollar$`, "crlf-at-the-end\r",
	}
	dir, env := t.TempDir(), []string{"OUTER=from-the-environment", "PATH=" + os.Getenv("PATH")}
	content := "inner=from-the-file\nOUTER=overridden\n"
	for i, value := range values {
		content += fmt.Sprintf("SECRET_%d=%s\n", i, value)
	}
	for name, text := range map[string]string{".env": content, "justfile": "set dotenv-load\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	secrets := mask.Secrets(env, []string{filepath.Join(dir, ".env")})
	for i, value := range values {
		just := exec.CommandContext(t.Context(), "just", "--command", "printenv", fmt.Sprintf("SECRET_%d", i))
		just.Dir, just.Env = dir, env
		out, err := just.CombinedOutput()
		if got := mask.String(string(out), secrets); err != nil || !strings.Contains(got, mask.Replacement) || strings.Trim(got, "*\n") != "" {
			t.Errorf("%q shows as %q, %v", value, got, err)
		}
	}
}
