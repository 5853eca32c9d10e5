package worker

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/odu-ci/odu/surface/stdio"
)

// wire is a link that can freeze: it then takes input and passes nothing on.
type wire struct {
	io.ReadWriteCloser
	frozen atomic.Bool
	exited chan struct{}
}

func (w *wire) Write(p []byte) (int, error) {
	if w.frozen.Load() {
		return len(p), nil
	}
	return w.ReadWriteCloser.Write(p)
}

func (w *wire) Read(p []byte) (int, error) {
	for {
		if n, err := w.ReadWriteCloser.Read(p); !w.frozen.Load() || errors.Is(err, os.ErrClosed) {
			return n, err
		} else if err != nil {
			time.Sleep(10 * time.Millisecond)
		}
	}
}

// Close, like a frozen network, does not reach the far end.
func (w *wire) Close() error {
	if w.frozen.Load() {
		<-w.exited
	}
	err := w.ReadWriteCloser.Close()
	<-w.exited
	return err
}

// host starts a remote worker with a home and an environment of its own.
func (p *project) host() (*Link, *wire) {
	stdin, input, err := os.Pipe()
	p.must(err)
	output, stdout, err := os.Pipe()
	p.must(err)
	cmd := exec.Command(p.self, append([]string{Command}, RemoteArgs...)...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.path("host"), "OUT=" + p.home, "LOGIN=there",
		"GORACE=atexit_sleep_ms=0",
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, io.Discard
	p.must(errors.Join(cmd.Start(), stdin.Close(), stdout.Close()))
	conn, err := stdio.AwaitGreeting(p.Context(), stdio.Pipes(output, input))
	p.must(err)
	w := &wire{ReadWriteCloser: conn, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(w.exited)
	}()
	link := NewLink(w)
	p.Cleanup(func() { link.Close() })
	return link, w
}

func TestRemoteLane(t *testing.T) {
	p := newProject(t, `
[metadata("ci", "odu:copy=.env")]
ci: show flood fail
show:
  @echo "$LOGIN $WRAPPED $NPM_TOKEN ${GH_TOKEN-unset} $(cat edit) $(cksum <big)"; ls -A | grep -c env || true
flood:
  @head -c 20000000 /dev/zero; printf '\377'
fail:
  @exit 3
`)
	sum := p.sh(`git remote add origin https://me:s3cret@example.com/a/b; echo dirty >edit; echo s3cret >.env
		head -c 3000000 /dev/urandom >big; cksum <big`)
	p.spec.Env = p.spec.Env.With("NPM_TOKEN=hunter2hunter2", "GH_TOKEN=s3cret")
	p.spec.NoStrict, p.spec.PassEnv, p.spec.Wrap = true, []string{"NPM_TOKEN"}, []string{"env", "WRAPPED=yes"}
	link, _ := p.host()
	lane := p.open(link)
	if !strings.HasPrefix(lane.Workspace, p.path("host")) || !strings.Contains(p.narration.String(), "sent 3.0 MB") {
		t.Errorf("workspace %s, narrated as %q", lane.Workspace, p.narration.String())
	}
	p.passes(lane, "show", "there yes *** unset dirty "+sum+"\n0\n")
	if o := p.run(lane, "flood"); o.log != strings.Repeat("\x00", 20000000)+"\377" || !o.LogComplete {
		t.Errorf("flood: %+v", o.Finished)
	}
	if o := p.run(lane, "fail"); !o.exited(3) {
		t.Errorf("fail: %+v", o)
	}
	p.must(link.Close())
	if found := p.sh(`grep -rlE 's3cret|hunter2' "$OUT/host" || true`); found != "" {
		t.Errorf("a credential is in %s", found)
	}

	link, _ = p.host()
	if again := p.open(link); again.Workspace != lane.Workspace || strings.Contains(p.narration.String(), "sen") {
		t.Errorf("a warm lane in %s, narrated as %q", again.Workspace, p.narration.String())
	}
}

func TestRemoteLinkEnds(t *testing.T) {
	for name, lose := range map[string]func(*project, *wire){
		"broken": func(_ *project, w *wire) { w.Close() },
		"frozen": func(_ *project, w *wire) { w.frozen.Store(true) },
		"killed": func(p *project, _ *wire) { p.must(syscall.Kill(p.pid("worker"), syscall.SIGKILL)) },
		"termed": func(p *project, _ *wire) { p.must(syscall.Kill(p.pid("worker"), syscall.SIGTERM)) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, leavers)
			link, w := p.host()
			lane := p.open(link)
			done := p.begin(t.Context(), lane, p.job(lane, "stay"))
			p.pid("daemon")
			p.eventually("the log has streamed", func() bool { return p.read("logs/1") == "started\n" })
			lose(p, w)
			if o := <-done; !errors.Is(o.err, ErrLost) || o.LogComplete {
				t.Errorf("got %+v", o)
			}
			<-w.exited
			p.dead("child", "daemon")
		})
	}
}

func TestAQuietRemoteLaneStaysUp(t *testing.T) {
	p := newProject(t, "ci:\n  @sleep 5\n")
	link, _ := p.host()
	p.passes(p.open(link), "ci", "")
}
