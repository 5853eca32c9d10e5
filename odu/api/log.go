package api

// LogInput asks for a page of an attempt's log.
type LogInput struct {
	Key    string `json:"key,omitzero" doc:"A logKey from a failure or a node."`
	Node   string `json:"node,omitzero" doc:"Or a node's name, for its latest attempt."`
	RunID  string `json:"runId,omitzero" doc:"That node's run."`
	Offset int64  `json:"offset,omitzero" doc:"Where to start, in bytes; negative counts from the end."`
	Line   int64  `json:"line,omitzero" jsonschema:"minimum=1" doc:"Start at this line instead, from 1."`
	Limit  int64  `json:"limit,omitzero" jsonschema:"minimum=1,maximum=1048576" doc:"The most bytes to return; 12288 by default."`
	WaitMs int64  `json:"waitMs,omitzero" jsonschema:"minimum=0,maximum=86400000" doc:"At the end of an open log, wait this long for more."`
	Base64 bool   `json:"base64,omitzero" doc:"Return the exact bytes in data instead of text."`
	Number bool   `json:"number,omitzero" doc:"Also return the line that the page starts in. It costs a scan of the log up to there."`
}

// LogPage is a page of a log. Follow a log while Open or not EOF.
type LogPage struct {
	Key        string  `json:"key"`
	Text       *string `json:"text,omitzero"`
	Data       []byte  `json:"data,omitzero"`
	Offset     int64   `json:"offset"`
	NextOffset int64   `json:"nextOffset"`
	Line       int64   `json:"line,omitzero" doc:"The line that offset is in, when line or number was given."`
	Size       int64   `json:"size"`
	EOF        bool    `json:"eof"`
	Complete   bool    `json:"complete" doc:"The attempt has ended and the log holds all of its output."`
	Open       bool    `json:"open" doc:"The log may still grow."`
}

// LogRange names a part of a log.
type LogRange struct {
	Key    string `json:"key" doc:"A logKey from a failure or a node."`
	Offset int64  `json:"offset" jsonschema:"minimum=0" doc:"Where to start, in bytes."`
	Limit  int64  `json:"limit" jsonschema:"minimum=0" doc:"The most bytes to give."`
}

// LogTail is the end of a log.
type LogTail struct {
	Key        string `json:"key"`
	Text       string `json:"text" doc:"The last 64 KiB."`
	TotalBytes int64  `json:"totalBytes"`
	Complete   bool   `json:"complete"`
	Open       bool   `json:"open"`
}

// SearchInput asks for the lines that match, in one log or in all of a run's.
type SearchInput struct {
	Key     string `json:"key,omitzero" doc:"The log to search."`
	RunID   string `json:"runId,omitzero" doc:"Or the run, to search every log of it."`
	Node    string `json:"node,omitzero" doc:"Only the latest attempt of the run's node that has this name."`
	Pattern string `json:"pattern" jsonschema:"minLength=1,maxLength=1024" doc:"An RE2 regular expression; (?i) ignores case."`
	Context int    `json:"context,omitzero" jsonschema:"minimum=0,maximum=10" doc:"Lines to show before and after each match."`
	After   string `json:"after,omitzero" doc:"The next of the previous page."`
	Limit   int    `json:"limit,omitzero" jsonschema:"minimum=1,maximum=1000" doc:"The most matches to return; 50 by default."`
}

// Match is a matching line.
type Match struct {
	Key    string   `json:"key"`
	Node   string   `json:"node"`
	Line   int64    `json:"line" doc:"Counts from 1."`
	Offset int64    `json:"offset" doc:"Where the line starts, in bytes."`
	Text   string   `json:"text"`
	Before []string `json:"before,omitempty"`
	After  []string `json:"after,omitempty"`
}

// Matches is one page of a search.
type Matches struct {
	Matches []Match `json:"matches"`
	Next    *string `json:"next" doc:"Pass as after for the next page; null on the last."`
}
