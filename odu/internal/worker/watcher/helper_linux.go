//go:build linux && (amd64 || arm64)

package watcher

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// helperSocket is where the helper finds the file that Wrap gave.
const helperSocket = 3

// Helper puts its own process under the filter, hands the listener to the Watch, and becomes the command.
// args follow HelperFlag. It returns only if the command cannot be started.
func Helper(args []string) int {
	unix.CloseOnExec(helperSocket)
	// The filter and no_new_privs belong to this thread alone. Other goroutines run on threads that have neither.
	runtime.LockOSThread()
	listener, refusal := installFilter()
	execute := func() error { return syscall.Exec(args[0], args[1:], os.Environ()) }
	var err error
	if refusal != nil {
		err = onAnotherThread(func() error {
			if err := unix.Sendmsg(helperSocket, []byte(explain(refusal)), nil, nil, 0); err != nil {
				return err
			}
			return execute()
		})
	} else {
		// On this thread, sendmsg would wait for the listener that it is sending.
		err = onAnotherThread(func() error {
			return unix.Sendmsg(helperSocket, []byte{0}, unix.UnixRights(listener), nil, 0)
		})
		if err == nil {
			err = execute()
		}
	}
	fmt.Fprintf(os.Stderr, "odu: cannot start %s: %v\n", args[0], err)
	return 127
}

func onAnotherThread(do func() error) error {
	result := make(chan error)
	go func() { result <- do() }()
	return <-result
}

func explain(refusal error) string {
	switch {
	case errors.Is(refusal, unix.EBUSY):
		return "another watcher, such as an outer Odu, already watches this run"
	case errors.Is(refusal, unix.EINVAL):
		return "watching needs Linux 5.19 or later"
	}
	return fmt.Sprintf("this system does not allow a seccomp listener (%v)", refusal)
}

func installFilter() (listener int, err error) {
	program, err := bpf.Assemble(filter())
	if err != nil {
		return -1, err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return -1, err
	}
	header := unix.SockFprog{Len: uint16(len(program)), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER |
		unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV | // a signal does not interrupt a call that is being reported
		unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW // this is no sandbox, so the CPU need not be slowed for it
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return -1, errno
	}
	return int(fd), nil
}

// Offsets in the kernel's seccomp_data.
const (
	numberOffset        = 0
	archOffset          = 4
	firstArgument       = 16
	sendtoAddressLength = firstArgument + 5*8
)

func filter() []bpf.Instruction {
	notify := bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}
	allow := bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	// when skips the next instructions unless the test holds.
	when := func(test bpf.JumpTest, value uint32, instructions uint8) bpf.Instruction {
		return bpf.JumpIf{Cond: test, Val: value, SkipFalse: instructions}
	}
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: archOffset, Size: 4},
		when(bpf.JumpNotEqual, nativeArch, 1), notify,
		bpf.LoadAbsolute{Off: numberOffset, Size: 4},
		when(bpf.JumpGreaterThan, newestCall, 1), notify,
		// io_uring opens files with no call to see. Programs cope with its refusal, as on older kernels.
		when(bpf.JumpEqual, unix.SYS_IO_URING_SETUP, 1),
		bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		// Every send is a sendto, but few have an address.
		when(bpf.JumpEqual, unix.SYS_SENDTO, 4),
		bpf.LoadAbsolute{Off: sendtoAddressLength, Size: 4},
		when(bpf.JumpEqual, 0, 1), allow, notify,
		when(bpf.JumpEqual, unix.SYS_RT_SIGACTION, 4),
		bpf.LoadAbsolute{Off: firstArgument, Size: 4},
		when(bpf.JumpNotEqual, uint32(unix.SIGCHLD), 1), allow, notify,
	}
	for _, number := range slices.Sorted(maps.Keys(reporters())) {
		program = append(program, when(bpf.JumpEqual, uint32(number), 1), notify)
	}
	return append(program, allow)
}
