//go:build noconsole

package main

import (
	"time"

	"github.com/odu-ci/odu/odu/internal/service/daemon"
	"github.com/odu-ci/odu/odu/internal/service/receipts"
	"github.com/odu-ci/odu/surface"
)

type noScripts struct{}

func (noScripts) Prune(time.Time) error { return nil }
func (noScripts) Close()                {}

func serveConsole(*surface.Server, daemon.Process, *receipts.Store) scripts { return noScripts{} }
