package selector_test

import (
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/internal/pipeline/selector"
)

func TestWhatASelectorNames(t *testing.T) {
	ids := strings.Fields(`_ci-setup@l build(release)@l b@l b(x)@l m::unit@l n::unit@l m::b@l m::e2e(a[1])@l
		m::e2e(a[1])[1-of-2]@l m::e2e(a[1])[2-of-2]::b@l m::e2e(a[1])[2-of-2]::_ci-setup@l b@mac b(x)@mac`)
	names := func(found []int) string {
		var picked []string
		for _, i := range found {
			picked = append(picked, ids[i])
		}
		return strings.Join(picked, " ")
	}
	for _, c := range []struct{ selector, all, closest string }{
		{"build", "build(release)@l", "build(release)@l"},
		{"build@l", "build(release)@l", "build(release)@l"},
		{"b", "b@l b(x)@l b@mac b(x)@mac", "b@l b@mac"},
		{"b@l", "b@l", "b@l"},
		{"b(x)", "b(x)@l b(x)@mac", "b(x)@l b(x)@mac"},
		{"@mac", "b@mac b(x)@mac", "b@mac b(x)@mac"},
		{"e2e", "m::e2e(a[1])@l", "m::e2e(a[1])@l"},
		{"e2e[1-of-2]", "m::e2e(a[1])[1-of-2]@l", "m::e2e(a[1])[1-of-2]@l"},
		{"e2e[2-of-2]::b", "m::e2e(a[1])[2-of-2]::b@l", "m::e2e(a[1])[2-of-2]::b@l"},
		{"_ci-setup", "_ci-setup@l", "_ci-setup@l"},
		{"unit", `"unit" is ambiguous: name one of m::unit, n::unit`, "m::unit@l n::unit@l"},
		{"m", "m::unit@l m::b@l m::e2e(a[1])@l", "m::unit@l m::b@l m::e2e(a[1])@l"},
		{"n::@l", "n::unit@l", "n::unit@l"},
		{"nit", "", ""},
		{"b(x", "", ""},
		{"build@mac", "", ""},
		{"", "", ""},
	} {
		found, err := selector.Find(c.selector, ids)
		all := names(found)
		if err != nil {
			all = err.Error()
		}
		if closest := names(selector.Closest(c.selector, ids)); all != c.all || closest != c.closest {
			t.Errorf("%q names %q, and most closely %q; want %q and %q", c.selector, all, closest, c.all, c.closest)
		}
	}
}
