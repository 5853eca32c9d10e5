package service

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/locate"
)

// recordsAtOnce is how many records are made, on all cores, before they are sent in order.
const recordsAtOnce = 256

func (s *Service) list(_ context.Context, in api.ListInput) (api.Listing, error) {
	if in.Seq != 0 && in.SHA == "" {
		return api.Listing{}, api.Refuse(api.BadInput, "seq counts the runs of one commit, so give sha too")
	}
	if in.OnePipeline && in.Checkout == "" {
		return api.Listing{}, api.Refuse(api.BadInput,
			"onePipeline means the justfile of a folder, so give checkout too")
	}
	var onlyFolder *string
	if in.Checkout != "" {
		if err := checkPath(in.Checkout); err != nil {
			return api.Listing{}, err
		}
		root := locate.CheckoutRoot(in.Checkout)
		folder, _ := locate.JustfileFolder(root, in.Checkout)
		if folder != "" || in.OnePipeline {
			onlyFolder = &folder
		}
		in.Checkout = root
	}
	if err := s.registry.Index(); err != nil {
		return api.Listing{}, err
	}
	return s.registry.List(in, onlyFolder)
}

func (s *Service) sendRecords(_ context.Context, in api.RecordsInput, send func(api.Record) error) error {
	if err := checkPath(in.Checkout); err != nil {
		return err
	}
	if err := s.registry.Index(); err != nil {
		return err
	}
	root := locate.CheckoutRoot(in.Checkout)
	var onlyFolder *string
	if folder, found := locate.JustfileFolder(root, in.Checkout); found {
		onlyFolder = &folder
	}
	for rows := range slices.Chunk(s.registry.Ended(root, onlyFolder, in.Limit), recordsAtOnce) {
		records, err := s.records(rows)
		if err != nil {
			return err
		}
		for _, record := range records {
			if err := send(record); err != nil {
				return err
			}
		}
	}
	return nil
}

// records reads the runs from the catalog, since so many would push every other out of the registry.
func (s *Service) records(rows []*api.Row) ([]api.Record, error) {
	records := make([]api.Record, len(rows))
	var readers errgroup.Group
	readers.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, row := range rows {
		readers.Go(func() error {
			if row.Damage != "" {
				records[i] = s.Copies.Record(*row, nil, nil)
				return nil
			}
			stored, err := s.Catalog.Read(row.RunID)
			if err == nil {
				records[i] = s.Copies.Record(stored.Row(), stored.Results().Nodes, stored.Debt)
			}
			return err
		})
	}
	return records, readers.Wait()
}

func (s *Service) importRecords(ctx context.Context, in api.ImportInput) (api.ImportResult, error) {
	if err := checkPath(in.Checkout); err != nil {
		return api.ImportResult{}, err
	}
	out, err := s.Copies.Import(ctx, locate.CheckoutRoot(in.Checkout), in.DryRun)
	for _, id := range out.Imported {
		s.registry.Refresh(id)
	}
	return out, err
}
