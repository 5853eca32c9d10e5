package surface

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

func TestLessonSuspendedTimeIsNotSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, _ := net.Pipe()
		c := NewClient(func(context.Context) (io.ReadWriteCloser, error) { return near, nil })
		defer c.Close()
		l, err := c.connect(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		c.interval, c.timeout = 5*time.Second, 5*time.Second
		ticks := make(chan time.Time)
		go l.watch(ticks)
		for _, want := range []ClientState{Connected, Connected, Disconnected} {
			ticks <- time.Now()
			if synctest.Wait(); c.Status().State != want {
				t.Fatalf("the client is %s; want %s", c.Status().State, want)
			}
			time.Sleep(8 * time.Hour) // a ticker keeps one tick for a sleeper
		}
	})
}
