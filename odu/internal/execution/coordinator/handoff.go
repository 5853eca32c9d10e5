package coordinator

import (
	"errors"
	"net"
	"os"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/odu/internal/environ"
	"github.com/odu-ci/odu/odu/internal/filelock"
	"github.com/odu-ci/odu/odu/internal/history"
	"github.com/odu-ci/odu/odu/internal/run"
	"github.com/odu-ci/odu/odu/internal/state"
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

// Send gives a coordinator the gate's locks, and then h. A lock that is on its
// way stays held, also if the sender dies.
func (h Handoff) Send(link *net.UnixConn, gate *history.Gate) error {
	locks := []int{int(gate.Turn.File().Fd())}
	if gate.Live != nil {
		locks = append(locks, int(gate.Live.File().Fd()))
	}
	_, _, err := link.WriteMsgUnix([]byte{0}, syscall.UnixRights(locks...), nil)
	if err == nil {
		err = json.MarshalWrite(link, h, jsontext.AllowInvalidUTF8(true))
	}
	return errors.Join(err, link.CloseWrite())
}

var errNoRun = errors.New("the run was not started after all")

// receiveGate waits for the start of what Send sends.
func receiveGate(link *os.File) (*history.Gate, error) {
	control := make([]byte, syscall.CmsgSpace(2*4))
	n, controlLen, _, _, err := syscall.Recvmsg(int(link.Fd()), make([]byte, 1), control, 0)
	if err != nil {
		return nil, os.NewSyscallError("recvmsg", err)
	} else if n == 0 {
		return nil, errNoRun
	}
	var locks []int
	messages, err := syscall.ParseSocketControlMessage(control[:controlLen])
	if len(messages) == 1 {
		locks, err = syscall.ParseUnixRights(&messages[0])
	}
	if len(locks) == 0 {
		return nil, errors.Join(errors.New("the checkout's lock did not arrive"), err)
	}
	gate := &history.Gate{Turn: filelock.Inherit(locks[0])}
	if len(locks) > 1 {
		gate.Live = filelock.Inherit(locks[1])
	}
	return gate, nil
}
