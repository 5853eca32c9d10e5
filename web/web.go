// Package web embeds Odu's browser app. The build in dist/ is committed, so
// that installing Odu needs no Node; `npm run build` makes it from src/.
package web

import (
	"embed"
	"io/fs"
	"net/http"

	"github.com/odu-ci/odu/surfaceapp"
)

//go:embed dist
var built embed.FS

// Handler serves the app. An open page offers to reload when the service it
// reconnects to names another build than buildID.
func Handler(buildID string) http.Handler {
	files, err := fs.Sub(built, "dist")
	if err != nil {
		panic(err) // "dist" is a valid path
	}
	return surfaceapp.Shell(files, buildID)
}
