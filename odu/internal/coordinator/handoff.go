package coordinator

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/store/state"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// handoffFD is the socket that a coordinator is started with: a Handoff comes
// in, and Claimed or an error goes out.
const handoffFD = 3

// Claimed is the coordinator's reply once its run exists.
const Claimed = "claimed"

// Handoff is what a coordinator is told. It comes over a socket, because the
// environment must reach neither the disk nor an argument list.
type Handoff struct {
	Manifest *run.Manifest `json:"manifest"`
	Env      environ.Env   `json:"env"`
	Folders  state.Folders `json:"folders"`
	// Self is this executable, and Install where other platforms' workers are.
	Self    string `json:"self"`
	Install string `json:"install"`
	// URL is the run's page.
	URL string `json:"url"`
}

// Send gives a coordinator the pipeline's locks, and then h.
func (h Handoff) Send(link *net.UnixConn, lock *history.PipelineLock) error {
	err := filelock.Send(link, lock.Turn, lock.Live)
	if err == nil {
		err = json.MarshalWrite(link, h, jsontext.AllowInvalidUTF8(true))
	}
	return errors.Join(err, link.CloseWrite())
}

var errNoRun = errors.New("the run was not started after all")

// receiveLock waits for the start of what Send sends.
func receiveLock(link *os.File) (*history.PipelineLock, error) {
	locks, err := filelock.Receive(link)
	if errors.Is(err, io.EOF) {
		return nil, errNoRun
	} else if err != nil {
		return nil, fmt.Errorf("take the checkout's lock: %w", err)
	}
	lock := &history.PipelineLock{Turn: locks[0]}
	if len(locks) > 1 {
		lock.Live = locks[1]
	}
	return lock, nil
}
