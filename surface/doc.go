// Package surface declares typed cells, collections, streams, events and
// procedures once, and serves them over any link.
package surface
