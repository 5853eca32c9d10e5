package main

import (
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/attachment"
)

type note struct {
	Text string `json:"text" jsonschema:"minLength=1"`
}

type upload struct {
	Key   string            `json:"key" doc:"The note."`
	Files []attachment.File `json:"files" doc:"PNG, JPEG or PDF files." jsonschema:"minItems=1"`
}

var (
	notebook    = surface.New("notes", "1.0")
	title       = surface.NewCell[string](notebook, "title", "The notebook's title.")
	notes       = surface.NewCollection[note](notebook, "notes", "The notes, by name.")
	attachments = surface.NewCollection[[]attachment.Manifest](
		notebook,
		"attachments",
		"The files of each note that has some.",
	)
	words = surface.NewCell[int](notebook, "words", "How many words the notes have.")

	rename = surface.NewSet(title, "Rename the notebook.")
	write  = surface.NewUpsert(notes, "Write a note.")
	remove = surface.NewDelete(notes, "Delete a note.")
	attach = surface.NewProcedure[upload, []attachment.Manifest](notebook, "notes.attach", "Add files to a note.")

	// An agent reads everything and writes text. The owner can do the rest.
	forAgents = surface.Expose(title, notes, attachments, words, write)
	forOwner  = forAgents.With(rename, remove, attach, surface.Attachments)
)
