//go:build noconsole

package api

import "github.com/odu-ci/odu/surface"

var consoleMembers []surface.Grant
