package wire

import "strings"

// MajorVersion returns the part of a surface's version that a client and its server must share: "2" for "v2.1".
func MajorVersion(version string) string {
	major, _, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	return major
}
