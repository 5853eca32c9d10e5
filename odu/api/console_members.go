package api

import "github.com/odu-ci/odu/surface"

// The console's members.
var (
	ScriptRun = surface.NewProcedure[ScriptInput, ScriptEntry](Odu, "script.run",
		"Run a TypeScript script on the server, to answer in one call what would take many. "+
			"It calls the other verbs, as in await odu.run_list({}), and reads earlier results as results[0].data. "+
			"It is type-checked first. See script_guide.")
	ScriptRead = surface.NewProcedure[ScriptReadInput, ScriptEntry](Odu, "script.read",
		"Read one script's entry, wait for it to end, or fetch its large result.", surface.ReadOnly())
	ScriptList = surface.NewProcedure[ScriptListInput, ScriptListing](Odu, "script.list",
		"List the consoles, or one console's scripts, newest first.", surface.ReadOnly())
	ScriptCancel = surface.NewProcedure[ScriptCancelInput, ScriptEntry](Odu, "script.cancel",
		"Stop a running script. What it has done stays done.")
	ScriptHelp = surface.NewProcedure[ScriptGuideInput, ScriptGuide](Odu, "script.guide",
		"Show what a script can call, with examples.", surface.ReadOnly())
	Scripts = surface.NewStream[ScriptsInput, ScriptsFrame](Odu, "scripts",
		"A console's entries: a snapshot, then those that changed.")
)
