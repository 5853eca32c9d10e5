// Package tutorial has only a test, which follows docs/surface-tutorial.md in a module outside the repository.
package tutorial
