package api

import "github.com/odu-ci/odu/surface"

// Odu is the service surface.
var Odu = declare()

func declare() *surface.Surface {
	s := surface.New("odu", ProtocolVersion)
	surface.Refuses[*Refusal](s)
	surface.OnBadInput(s, func(message string) error { return Refuse(BadInput, "%s", message) })
	return s
}

// What can be read and followed.
var (
	Service = surface.NewCell[ServiceInfo](Odu, "service",
		"The running service: its identity, build and readiness.")
	Runs = surface.NewCollection[Row](Odu, "runs",
		"Runs by id. The keys cover every live run and the newest 200; get answers for any retained run.")
	LogTails = surface.NewCollection[LogTail](Odu, "logTails",
		"The last 64 KiB of a log, by log key.", surface.NoKeys())
	Nodes = surface.NewStream[NodesInput, NodesFrame](Odu, "nodes",
		"A run's nodes: a snapshot, then what changed.")
)

// What is too large for one answer. Commands print these, and no face offers them as they are.
var (
	Records = surface.NewStream[RecordsInput, Record](Odu, "records",
		"A checkout's finished runs, newest first, as the records that .ci holds.")
	LogBytes = surface.NewStream[LogRange, []byte](Odu, "logBytes",
		"The exact bytes of a part of a log. It does not wait for more.")
)

// The verbs on runs and logs.
var (
	RunStart = surface.NewProcedure[StartInput, Started](Odu, "run.start",
		"Start a CI run of a checkout's justfile, and answer at once. Use this to test new edits: "+
			"a clean HEAD by default, the working tree with noStrict. Then call run_wait.")
	RunWait = surface.NewProcedure[WaitInput, Attention](Odu, "run.wait",
		"Wait until a run has a new failure or ends, and say what broke, where and why. "+
			"Pass each answer's cursor as after. Stop at settled or owner_lost, once hasMore is false.",
		surface.ReadOnly())
	RunRead = surface.NewProcedure[ReadInput, Attention](Odu, "run.read",
		"Say where a run stands and what has failed, without waiting.", surface.ReadOnly())
	RunList = surface.NewProcedure[ListInput, Listing](Odu, "run.list",
		"List runs across all checkouts, newest first.", surface.ReadOnly())
	RunRetry = surface.NewProcedure[RetryInput, Retried](Odu, "run.retry",
		"Run nodes of a run again, with their dependants. A retry tests the same content as before, "+
			"not new edits: for those use run_start. A live run gets new attempts; a finished one gets a linked run.")
	RunCancel = surface.NewProcedure[CancelInput, Cancellation](Odu, "run.cancel",
		"Cancel a run by its id, or one of its nodes or lanes.")
	RunReport = surface.NewProcedure[ReportInput, Reported](Odu, "run.report",
		"Deliver the GitHub statuses that a finished run still owes.")
	LogRead = surface.NewProcedure[LogInput, LogPage](Odu, "log.read",
		"Read a page of a node's log, or wait for more of a live one.", surface.ReadOnly())
	LogSearch = surface.NewProcedure[SearchInput, Matches](Odu, "log.search",
		"Find lines in one log, or in all of a run's logs.", surface.ReadOnly())
	PipelineRead = surface.NewProcedure[PipelineInput, Pipeline](Odu, "pipeline.read",
		"Show a checkout's HEAD and its pipeline's recipes, without running anything.", surface.ReadOnly())
)

// The verbs on the catalog.
var (
	CatalogImport = surface.NewProcedure[ImportInput, ImportResult](Odu, "catalog.import",
		"Copy a checkout's .ci run records into the catalog.")
	CatalogPrune = surface.NewProcedure[PruneInput, PruneResult](Odu, "catalog.prune",
		"Remove old runs, and the commits and workspaces that only they needed.")
)

// Scriptable is what a console script may reach.
var Scriptable = surface.Expose(
	Service, Runs, LogTails, Nodes,
	RunStart, RunWait, RunRead, RunList, RunRetry, RunCancel, RunReport,
	LogRead, LogSearch, PipelineRead, PipelineStats,
	ArtifactList, ArtifactRead, RunDiff, RunApply,
	VenueProbe, VenueHold, VenueRelease,
)

// Offered is what `odu surface` and MCP present, and the browser uses.
var Offered = Scriptable.With(ScriptRun, ScriptRead, ScriptList, ScriptCancel, ScriptHelp, Scripts)

// Public is what is served on the service's port.
var Public = Offered.With(Records, Saves, LogBytes, ArtifactBytes, DiffBytes, EditBytes)

// Private adds what is served only on the daemon's own socket.
var Private = Public.With(CatalogImport, CatalogPrune, ProtectApply, NodeGrounds)
