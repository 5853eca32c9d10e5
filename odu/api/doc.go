// Package api declares Odu's service surface: its types, its members and the
// one table that says which of them a client may reach.
//
// The browser, the command line, MCP and the console are all clients of these
// declarations, and so can your program be. Times are epoch milliseconds. Log
// keys and cursors are opaque, and safe in a shell word and in a URI.
package api

// ProtocolVersion is the version of the service surface. A client can use a
// service whose major number is equal and whose minor number is no lower.
const ProtocolVersion = "1.1"

// StorageVersion is the format of the state folder that this build writes.
const StorageVersion = 1

// EnvHeader is the request header that carries the caller's environment, as
// environ.Env.Encode gives it. The service reads it only on its private socket.
const EnvHeader = "odu-env"

// Limits on what one request may ask for.
const (
	// MaxAttentionBytes bounds an encoded Attention.
	MaxAttentionBytes = 16 << 10
	// MaxExcerptBytes bounds one failure's excerpt.
	MaxExcerptBytes = 4 << 10
	// DefaultLogPage and MaxLogPage are the default and largest limit of log_read.
	DefaultLogPage = 12 << 10
	MaxLogPage     = 1 << 20
	// LogTailBytes is how much of a log a LogTail holds.
	LogTailBytes = 64 << 10
	// DefaultDeadlineMs is how long a wait lasts when the caller does not say.
	DefaultDeadlineMs = 30_000
)
