// Package conformance has only tests. They hold every link and face of the
// framework to the same promises, and check it against an independent client.
package conformance
