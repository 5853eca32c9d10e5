package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/service/receipts"
	"github.com/odu-ci/odu/surface"
)

const (
	defaultDeadline = 30 * time.Second
	defaultPage     = 20
)

func (c *Console) run(ctx context.Context, in api.ScriptInput) (api.ScriptEntry, error) {
	deadline := defaultDeadline
	if in.DeadlineMs != nil {
		deadline = time.Duration(*in.DeadlineMs) * time.Millisecond
	}
	in.DeadlineMs = nil // a repeat may wait for another time

	var fresh *execution // stays nil for a repeated request
	begin := func(receipt *receipts.Receipt) (place, error) {
		// Nothing runs before its entry is stored, so a begun request without one may begin again.
		if receipt.Plan != nil {
			at := parsePlace(receipt.Plan.Target)
			stored, err := c.journal.holds(at, in.RequestID)
			if stored || err != nil {
				return at, err
			}
		}
		in.Session = cmp.Or(in.Session, newSessionName())
		var err error
		fresh, err = c.request(in, receipt)
		if err != nil {
			return place{}, err
		}
		return fresh.place(), nil
	}
	at, _, err := receipts.Do(ctx, c.cfg.Receipts, in.RequestID, api.ScriptRun.Verb(), in, begin)
	if err != nil {
		return api.ScriptEntry{}, err
	}
	if fresh != nil {
		go c.execute(fresh, c.clientOfCaller(ctx))
	} else if stored, err := c.journal.holds(at, in.RequestID); err == nil && !stored {
		return api.ScriptEntry{}, api.Refuse(api.Expired,
			"request %s ran a script whose entry has expired; to run it again, use a new requestId", in.RequestID)
	}
	entry, err := c.await(ctx, at, deadline)
	entry.Code = "" // the caller has it
	entry.Replayed = fresh == nil
	return entry, err
}

func newSessionName() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

// clientOfCaller makes calls with the rights and the headers of the request in ctx.
func (c *Console) clientOfCaller(ctx context.Context) *surface.Client {
	var headers []surface.ClientOption
	for _, name := range c.cfg.Headers {
		headers = append(headers, surface.ClientHeader(name, surface.Header(ctx, name)))
	}
	return c.server.Client(c.cfg.Expose, surface.CallerFrom(ctx), headers...)
}

// await gives an entry once it has ended, or as it stands at the deadline.
func (c *Console) await(ctx context.Context, at place, deadline time.Duration) (api.ScriptEntry, error) {
	waiting, stop := context.WithTimeout(ctx, deadline)
	defer stop()
	if e := c.execution(at); e != nil {
		select {
		case <-e.settled:
		case <-waiting.Done():
		}
	} else if r, err := c.journal.read(at); err == nil && r.Entry.Status == api.ScriptRunning {
		c.journal.awaitOwner(waiting, at)
	}
	r, err := c.journal.read(at)
	if errors.Is(err, fs.ErrNotExist) {
		err = api.Refuse(api.BadInput,
			"console %s has no entry %d: it never had, or that has expired", at.Session, at.Offset).
			Suggest("odu", "surface", "script_list", "--session", at.Session)
	}
	return r.Entry, err
}

func (c *Console) execution(at place) *execution {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.running[at]
}

func (c *Console) read(ctx context.Context, in api.ScriptReadInput) (api.ScriptEntry, error) {
	at := place{in.Session, in.Offset}
	entry, err := c.await(ctx, at, time.Duration(in.DeadlineMs)*time.Millisecond)
	if err == nil && entry.Large && in.Full {
		entry.Data, err = c.journal.large(at)
	}
	return entry, err
}

func (c *Console) cancel(ctx context.Context, in api.ScriptCancelInput) (api.ScriptEntry, error) {
	at := place{in.Session, in.Offset}
	if e := c.execution(at); e != nil {
		e.cancel(errCancelled)
		return c.await(ctx, at, defaultDeadline)
	}
	entry, err := c.await(ctx, at, 0)
	if err == nil && entry.Status == api.ScriptRunning {
		err = api.Refuse(api.BadInput, "another process is running script %s; "+
			"cancel it through the service or the --no-service command that took it", at)
	}
	return entry, err
}

func (c *Console) list(_ context.Context, in api.ScriptListInput) (out api.ScriptListing, _ error) {
	limit := cmp.Or(in.Limit, defaultPage)
	if in.Session == "" {
		sessions, err := c.journal.sessions()
		return api.ScriptListing{Sessions: page(sessions, in.Skip, limit), Total: len(sessions)}, err
	}
	offsets, err := c.journal.offsets(in.Session)
	if err != nil {
		return out, err
	}
	out.Total = len(offsets)
	out.Entries, err = c.journal.entries(in.Session, page(offsets, in.Skip, limit))
	return out, err
}

func page[T any](all []T, skip, limit int) []T {
	all = all[min(skip, len(all)):]
	return all[:min(limit, len(all))]
}

// examples each begin with a comment that is their title.
//
//go:embed examples/*.ts
var examples embed.FS

func (c *Console) guide(_ context.Context, in api.ScriptGuideInput) (out api.ScriptGuide, _ error) {
	calls, types, err := c.engine.Guide()
	if err != nil {
		return out, err
	}
	// Whoever reads the guide is about to write a script.
	go c.engine.Warm(c.alive)
	if in.Types {
		out.Types = types
	}
	for _, call := range calls {
		described := api.ScriptCall{Name: call.Name, Doc: call.Doc}
		for _, field := range call.Fields {
			described.Fields = append(described.Fields, api.ScriptName(field))
		}
		out.Calls = append(out.Calls, described)
	}
	files, err := fs.Glob(examples, "examples/*")
	for _, file := range files {
		code, err := examples.ReadFile(file)
		if err != nil {
			return out, err
		}
		title, _, _ := strings.Cut(strings.TrimPrefix(string(code), "// "), "\n")
		out.Examples = append(out.Examples, api.ScriptExample{Title: title, Code: string(code)})
	}
	return out, err
}
