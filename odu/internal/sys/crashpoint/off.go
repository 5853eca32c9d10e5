//go:build !crashpoints

// Package crashpoint marks the steps at which tests kill a process. Without
// the crashpoints build tag, the marks compile to nothing.
package crashpoint

// At does nothing in this build.
func At(string) {}

// Keeps is false in this build.
func Keeps(string) bool { return false }
