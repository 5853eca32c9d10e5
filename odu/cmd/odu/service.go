package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/agent"
	"github.com/odu-ci/odu/odu/internal/fleet"
	"github.com/odu-ci/odu/odu/internal/legacy/cifolder"
	"github.com/odu-ci/odu/odu/internal/service"
	"github.com/odu-ci/odu/odu/internal/service/daemon"
	"github.com/odu-ci/odu/odu/internal/service/launcher"
	"github.com/odu-ci/odu/odu/internal/service/receipts"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/state"
	"github.com/odu-ci/odu/odu/internal/sys/build"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacedaemon"
	"github.com/odu-ci/odu/web"
)

// handlers is the service surface with every member bound.
type handlers struct {
	server  *surface.Server
	service *service.Service
	info    *surface.CellState[api.ServiceInfo]
	scripts scripts
}

// scripts is the console, which a build tag can leave out.
type scripts interface {
	Prune(before time.Time) error
	Close()
}

// bind makes the handlers, which work until ctx ends.
func bind(ctx context.Context, p daemon.Process, catalog *history.Catalog) (*handlers, error) {
	requests, err := receipts.Open(p.Folders.Requests())
	if err != nil {
		return nil, err
	}
	b := build.Info()
	h := &handlers{server: surface.NewServer(api.Odu, surface.WithBuild(b.BuildID, b.Commit))}
	h.info = api.Service.Serve(h.server, api.ServiceInfo{Identity: p.Identity, Build: b, Readiness: api.ServiceState{State: api.Starting}})
	h.scripts = serveConsole(h.server, p, requests)
	h.service = service.Serve(ctx, h.server, service.Config{
		Catalog: catalog, Receipts: requests, Env: p.Env, Origin: p.Identity.Origin, Build: b, OnPrune: h.scripts.Prune,
		Copies:   cifolder.Folders{Catalog: catalog},
		Launcher: &launcher.Launcher{Folders: p.Folders, Catalog: catalog, Self: p.Self, Install: p.Install, Env: p.Env, Origin: p.Identity.Origin},
	})
	fleet.Verbs{State: p.Folders.Root, Self: p.Self, Install: p.Install, Env: h.service.Environment}.Serve(h.server)
	return h, nil
}

func (h *handlers) become(readiness api.Readiness) {
	h.info.Update(func(info api.ServiceInfo) api.ServiceInfo {
		info.Readiness.State = readiness
		return info
	})
}

// serviceMain is the service that a command started.
func serviceMain(args []string) int {
	install := daemon.Install()
	if len(args) > 0 {
		install = args[0]
	}
	err := serve(context.Background(), environ.Current(), install, func(string) {})
	if err != nil && !errors.Is(err, surfacedaemon.ErrRunning) {
		slog.Error("the service gives up", "error", err)
		return 1
	}
	return 0
}

func serveHere(ctx context.Context, env environ.Env, listening func(origin string)) error {
	return serve(ctx, env, daemon.Install(), listening)
}

func serve(ctx context.Context, env environ.Env, install string, listening func(origin string)) error {
	return daemon.Serve(ctx, env, install, func(ctx context.Context, p daemon.Process) (app daemon.App, err error) {
		catalog, err := history.Open(p.Folders.Root)
		if err != nil {
			return app, err
		}
		h, err := bind(ctx, p, catalog)
		if err != nil {
			return app, err
		}
		if err := h.service.Reconcile(ctx); err != nil {
			return app, err
		}
		mcp, err := agent.Handler(ctx, h.server)
		if err != nil {
			return app, err
		}
		h.become(api.Ready)
		listening(p.Identity.Origin)
		return daemon.App{
			Server: h.server,
			Routes: map[string]http.Handler{"/": web.Handler(build.ID()), "/mcp": mcp},
			Draining: func() {
				h.become(api.Draining)
				h.scripts.Close()
			},
		}, nil
	})
}

// embed runs the handlers inside a command, for --no-service.
func embed(ctx context.Context, env environ.Env) (*surface.Client, io.Closer, error) {
	p := daemon.Process{Env: daemon.ServiceEnv(env), Install: daemon.Install()}
	origin, err := daemon.Origin(env)
	if err != nil {
		return nil, nil, err
	}
	if p.Folders, err = state.Dirs(env); err != nil {
		return nil, nil, err
	}
	catalog, err := history.Open(p.Folders.Root)
	if err != nil {
		return nil, nil, err
	}
	if p.Self, err = daemon.Pin(p.Folders); err != nil {
		return nil, nil, err
	}
	p.Identity = api.Identity{PID: os.Getpid(), StartedAt: time.Now().UnixMilli(), Home: p.Folders.Service(), Origin: origin,
		ProtocolVersion: api.ProtocolVersion, StorageVersion: api.StorageVersion}
	// Ctrl-C ends ctx, and the command then still has a run to cancel.
	alive, end := context.WithCancel(context.WithoutCancel(ctx))
	h, err := bind(alive, p, catalog)
	if err != nil {
		end()
		return nil, nil, err
	}
	h.become(api.Ready)
	return h.server.Client(api.Private, surface.Caller{Private: true}, surface.ClientHeader(api.EnvHeader, env.Encode())), closer(func() {
		h.scripts.Close()
		end()
	}), nil
}

type closer func()

func (c closer) Close() error {
	c()
	return nil
}
