package service

import (
	"context"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/service/registry"
	"github.com/odu-ci/odu/odu/internal/store/history"
)

// recordsAtOnce is how many records are made, on all cores, before they are sent in order.
const recordsAtOnce = 256

func (s *Service) importRecords(ctx context.Context, in api.ImportInput) (api.ImportResult, error) {
	if err := checkPath(in.Checkout); err != nil {
		return api.ImportResult{}, err
	}
	out, err := s.Copies.Import(ctx, checkoutRoot(in.Checkout), in.DryRun)
	for _, id := range out.Imported {
		s.registry.Refresh(id)
	}
	return out, err
}

func (s *Service) sendRecords(_ context.Context, in api.RecordsInput, send func(api.Record) error) error {
	if err := checkPath(in.Checkout); err != nil {
		return err
	}
	if err := s.registry.Index(); err != nil {
		return err
	}
	for rows := range slices.Chunk(s.registry.Ended(checkoutRoot(in.Checkout), in.Limit), recordsAtOnce) {
		records := make([]api.Record, len(rows))
		if err := registry.InParallel(len(rows), func(i int) (err error) {
			records[i], err = s.record(rows[i])
			return err
		}); err != nil {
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

func (s *Service) record(row *api.Row) (record api.Record, err error) {
	if row.Damage != "" {
		return s.Copies.Record(*row, nil, nil), nil
	}
	err = s.registry.Glance(row, func(state *history.State) { record = s.Copies.Record(state.Row(), state.Results().Nodes, state.Debt) })
	return record, err
}
