package client

import (
	"context"
	"io"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
)

// listPage is the most rows that run_list gives at once.
const listPage = 1000

// Rows gives the runs that match, newest first, and whether limit left older
// ones out. A limit of 0 gives them all.
func Rows(ctx context.Context, c *surface.Client, in api.ListInput, limit int) (rows []*api.Row, more bool, err error) {
	for {
		in.Limit = listPage
		if limit > 0 {
			in.Limit = min(listPage, limit-len(rows))
		}
		list, err := Call(ctx, c, api.RunList, in)
		if err != nil {
			return nil, false, err
		}
		for i := range list.Rows {
			rows = append(rows, &list.Rows[i])
		}
		if list.Next == nil || len(rows) == limit {
			return rows, list.Next != nil, nil
		}
		in.Before = *list.Next
	}
}

// Records gives the finished runs of the pipeline that just finds from dir, newest
// first. A limit of 0 gives them all. When the link is lost it redials, and starts again.
func Records(ctx context.Context, c *surface.Client, dir string, limit int) ([]api.Record, error) {
	return poll(ctx, countdown(0), func(int64) (records []api.Record, _ bool, _ error) {
		for record, err := range api.Records.Watch(ctx, c, api.RecordsInput{Checkout: dir, Limit: limit}) {
			if err != nil {
				return nil, false, err
			}
			records = append(records, record)
		}
		return records, false, nil
	})
}

// CopyLog writes a part of a log to w, and gives the offset after it. When the
// link is lost it redials, and goes on from the first byte that w has not had.
func CopyLog(ctx context.Context, c *surface.Client, w io.Writer, in api.LogRange) (next int64, err error) {
	return poll(ctx, countdown(0), func(int64) (int64, bool, error) {
		for part, err := range api.LogBytes.Scan(ctx, c, in) {
			if err == nil {
				_, err = w.Write(part)
			}
			if err != nil {
				return in.Offset, false, err
			}
			in.Offset += int64(len(part))
			in.Limit -= int64(len(part))
		}
		return in.Offset, false, nil
	})
}
