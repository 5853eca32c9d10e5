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
	"github.com/odu-ci/odu/odu/internal/face/console"
	"github.com/odu-ci/odu/odu/internal/face/download"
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
	"github.com/odu-ci/odu/odu/internal/sys/traits"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacedaemon"
	"github.com/odu-ci/odu/web"
)

// handlers is the service surface with every member bound.
type handlers struct {
	server  *surface.Server
	service *service.Service
	info    *surface.CellState[api.ServiceInfo]
	scripts *console.Console
}

// bind makes the handlers, which work until ctx ends.
func bind(ctx context.Context, p daemon.Process) (*handlers, error) {
	catalog, requests, err := openState(p.Folders)
	if err != nil {
		return nil, err
	}
	b := build.Info()
	srv := surface.NewServer(api.Odu, surface.WithBuild(b.BuildID, b.Commit), surface.WithInterceptors(restoring(p)))
	h := &handlers{server: srv}
	h.info = api.Service.Serve(srv, api.ServiceInfo{
		Identity: p.Identity, Build: b, Readiness: api.ServiceState{State: api.Starting},
	})
	h.scripts = serveConsole(srv, p, requests)
	h.service = service.Serve(ctx, srv, service.Config{
		Catalog: catalog, Receipts: requests, Copies: cifolder.Folders{Catalog: catalog},
		Launcher: &launcher.Launcher{
			Folders: p.Folders, Catalog: catalog, Self: p.Self, Install: p.Install,
			Env: p.Env, Origin: p.Identity.Origin,
		},
		Env: p.Env, Origin: p.Identity.Origin, Build: b, OnPrune: h.scripts.Prune, Pushes: p.Folders.Pushes(),
	})
	fleet.Verbs{State: p.Folders.Root, Self: p.Self, Install: p.Install, Env: h.service.Environment}.Serve(srv)
	return h, nil
}

// openState makes whatever the state folder lacks.
func openState(folders state.Folders) (*history.Catalog, *receipts.Store, error) {
	catalog, err := history.Open(folders.Root)
	if err != nil {
		return nil, nil, err
	}
	requests, err := receipts.Open(folders.Requests())
	return catalog, requests, err
}

// restoring puts back the folders and the copy of the executable before each verb that
// may need them, since people delete those under a live service to make room.
func restoring(p daemon.Process) surface.Interceptor {
	return func(ctx context.Context, call surface.Call, next func(context.Context) error) error {
		if !call.Member.Mutates && call.Member.Name != "venue.probe" { // a probe starts workers
			return next(ctx)
		}
		_, _, err := openState(p.Folders)
		if err == nil {
			_, err = daemon.Pin(p.Folders)
		}
		if err != nil {
			slog.Warn("cannot restore the state folder", "error", err) // a verb that suffers from it says so
		}
		return next(ctx)
	}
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
		h, err := bind(ctx, p)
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
			Routes: map[string]http.Handler{
				"/":             web.Handler(build.ID()),
				"/mcp":          mcp,
				download.Prefix: download.Handler(h.server),
			},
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
	p.Folders, err = state.Dirs(env)
	if err != nil {
		return nil, nil, err
	}
	if _, err := history.Open(p.Folders.Root); err != nil { // before Pin writes there
		return nil, nil, err
	}
	p.Self, err = daemon.Pin(p.Folders)
	if err != nil {
		return nil, nil, err
	}
	p.Identity = api.Identity{
		PID: os.Getpid(), StartedAt: time.Now().UnixMilli(), Home: p.Folders.Service(), Origin: origin,
		ProtocolVersion: api.ProtocolVersion, StorageVersion: api.StorageVersion,
	}
	// Ctrl-C ends ctx, and the command then still has a run to cancel.
	alive, end := context.WithCancel(context.WithoutCancel(ctx))
	h, err := bind(alive, p)
	if err != nil {
		end()
		return nil, nil, err
	}
	h.become(api.Ready)
	header := surface.ClientHeader(api.EnvHeader, traits.Attach(env).Encode())
	return h.server.Client(api.Private, surface.Caller{Private: true}, header), closer(func() {
		h.scripts.Close()
		end()
	}), nil
}

type closer func()

func (c closer) Close() error {
	c()
	return nil
}
