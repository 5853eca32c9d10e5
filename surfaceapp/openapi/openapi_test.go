package openapi_test

import (
	"strings"
	"testing"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp/openapi"
)

func TestOfTwoProceduresWithOnePathTheServedOneIsDescribed(t *testing.T) {
	s := surface.New("test", "1.0")
	first := surface.NewProcedure[int, int](s, "job.add", "The first.")
	second := surface.NewProcedure[string, string](s, "job_add", "The second.")
	document, err := openapi.Document(s, surface.Expose(first, second), nil)
	if err != nil {
		t.Fatal(err)
	}
	if text := string(document); !strings.Contains(text, first.Doc) || strings.Contains(text, second.Doc) {
		t.Errorf("the document is %s", text)
	}
}
