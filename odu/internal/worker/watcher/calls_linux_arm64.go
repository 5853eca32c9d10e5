package watcher

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

// olderReporters has none: arm64 came after the calls that take a folder.
func olderReporters() map[int32]reporter { return nil }
