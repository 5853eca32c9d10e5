package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
)

func TestOwnerAndAgentShareANotebookThatSurvivesARestart(t *testing.T) {
	origin, dir := "http://"+exampletest.FreeAddr(t), filepath.Join(t.TempDir(), "notebook")
	program := exampletest.Build(t, "notes", "NOTES_ORIGIN="+origin)
	stop := program.Start("serve", dir)
	program.Await("Notes", "get", "title")
	program.FollowReadme()

	agent := exampletest.Connect(t, &mcp.StreamableClientTransport{Endpoint: origin + "/mcp", MaxRetries: -1}, nil)
	_, err := exampletest.CallTool(
		t.Context(),
		agent,
		"notes_upsert",
		surface.Entry[note]{Key: "tea", Value: note{"Boil water."}},
	)
	exampletest.Check(t, err)
	if _, err := exampletest.CallTool(t.Context(), agent, "notes_delete", surface.Key{Key: "soup"}); err == nil {
		t.Error("the agent deleted a note")
	}
	exampletest.Contains(t, stop(), "member=title.set face=websocket ok=true", "member=notes.upsert face=http ok=true")

	program.Start("serve", dir)
	program.Await("Kitchen", "get", "title")
	exampletest.Contains(t, program.Run("get", "words"), "6")
	kept, _ := filepath.Glob(filepath.Join(dir, "sha256:*"))
	if len(kept) != 1 {
		t.Fatalf("the folder holds %q", kept)
	}
	exampletest.Contains(t, program.Run("get", "attachments", "soup"), filepath.Base(kept[0]))
	program.Run("notes_delete", "soup")
	exampletest.Contains(t, program.Run("get", "attachments", "soup"), `"present":false`)
}

func TestAWriteThatCannotBeSavedIsNotPublished(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "notebook")
	srv, err := newServer(dir)
	exampletest.Check(t, err)
	client := surfacetest.NewClient(t, srv, forOwner)
	exampletest.Check(t, os.Remove(dir))
	if _, err := rename.Call(t.Context(), client, "Lost"); err == nil {
		t.Error("the write succeeded")
	}
	if got, err := title.Get(t.Context(), client); got != "Notes" {
		t.Errorf("the title is %q, %v", got, err)
	}
}
