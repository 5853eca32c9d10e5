package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

const (
	// gutter holds the selection mark and the row's digit.
	gutter = 4
	// headRows are the platforms and, below them, their hosts.
	headRows  = 2
	minColumn = 20
	maxColumn = 34
)

// matrix is the grid of recipes by platform, and the selection in it.
type matrix struct {
	names, platforms []string
	nameWidth        int
	// built is how many nodes the grid was made from. A run's nodes only grow.
	built       int
	row, column int
	// top and left are the first row and column on the screen.
	top, left int
}

// build lays the grid out, with each shard under its recipe.
func (x *matrix) build(v *client.View, afresh bool) {
	if !afresh && len(v.Nodes) == x.built {
		return
	}
	selected := x.selected()
	var recipes []string
	shards, seen := map[string][]string{}, map[string]bool{}
	x.names, x.platforms, x.nameWidth, x.built = nil, nil, 0, len(v.Nodes)
	for _, n := range v.Nodes {
		name, platform := api.SplitNodeID(n.ID)
		if !slices.Contains(x.platforms, platform) {
			x.platforms = append(x.platforms, platform)
		}
		if seen[name] {
			continue
		}
		seen[name], x.nameWidth = true, max(x.nameWidth, ansi.StringWidth(text.Inline(name)))
		if n.Shard == nil {
			recipes = append(recipes, name)
		} else {
			of, _ := api.SplitNodeID(n.Shard.Of)
			shards[of] = append(shards[of], name)
		}
	}
	for _, name := range recipes {
		x.names = append(append(x.names, name), shards[name]...)
	}
	x.selectNode(selected)
}

func (x *matrix) id(row, column int) string { return api.NodeID(x.names[row], x.platforms[column]) }

func (x *matrix) selected() string {
	if len(x.names) == 0 {
		return ""
	}
	return x.id(x.row, x.column)
}

func (x *matrix) move(row, column int) {
	x.row, x.column = max(min(row, len(x.names)-1), 0), max(min(column, len(x.platforms)-1), 0)
}

func (x *matrix) selectNode(id string) {
	name, platform := api.SplitNodeID(id)
	x.move(slices.Index(x.names, name), slices.Index(x.platforms, platform))
}

// selectWhatMatters goes to a failure, else to a node that runs. It stays on a
// node that matters as much as any, so that the log does not flicker.
func (x *matrix) selectWhatMatters(v *client.View) {
	weight := func(n api.Node) int {
		switch {
		case n.Status.Red() && !v.Inherited(n.ID):
			return 3
		case n.Status == api.Running && n.Kind != api.SetupNode:
			return 2
		case n.Status == api.Running:
			return 1
		}
		return 0
	}
	best, _ := v.Node(x.selected())
	for _, n := range v.Nodes {
		if weight(n) > weight(best) {
			best = n
		}
	}
	x.selectNode(best.ID)
}

func (x *matrix) selectNextFailure(v *client.View) {
	if red := v.With(api.Failed, api.Errored); len(red) > 0 {
		x.selectNode(red[(slices.Index(red, x.selected())+1)%len(red)])
	}
}

// widths divides the screen between the names and as many columns as fit.
func (x *matrix) widths(width int) (names, column, columns int) {
	names = gutter + min(x.nameWidth, max(width/3, width-gutter-2-len(x.platforms)*minColumn)) + 2
	columns = max(min((width-names)/minColumn, len(x.platforms)), 1)
	return names, max(min((width-names)/columns, maxColumn), 1), columns
}

// click selects the cell at a position within the grid's part of the screen.
func (x *matrix) click(across, down, width, height int) bool {
	if down < headRows || down >= height {
		return false
	}
	names, column, _ := x.widths(width)
	if across < names {
		x.move(x.top+down-headRows, x.column)
	} else {
		x.move(x.top+down-headRows, x.left+(across-names)/column)
	}
	return true
}

// keepInSight moves a window of size over total so that it holds at.
func keepInSight(first, at, size, total int) int {
	return max(min(max(first, at-size+1), at, total-size), 0)
}

func (x *matrix) render(v *client.View, last lastRun, width, height int) []string {
	names, column, columns := x.widths(width)
	rows := max(height-headRows, 1)
	x.top = keepInSight(x.top, x.row, rows, len(x.names))
	x.left = keepInSight(x.left, x.column, columns, len(x.platforms))
	right, bottom := min(x.left+columns, len(x.platforms)), min(x.top+rows, len(x.names))

	var hiddenColumns, hiddenRows string
	if columns < len(x.platforms) {
		hiddenColumns = fmt.Sprintf("  ←→ %d-%d/%d", x.left+1, right, len(x.platforms))
	}
	if rows < len(x.names) {
		hiddenRows = fmt.Sprintf("  ↑↓ %d-%d/%d", x.top+1, bottom, len(x.names))
	}
	heads, hosts := text.Dim.Of(fit(hiddenColumns, names)), text.Dim.Of(fit(hiddenRows, names))
	for _, platform := range x.platforms[x.left:right] {
		heads += text.Bold.Of(fit(" "+text.Inline(platform), column))
		hosts += text.Dim.Of(fit(" "+lanes(v, platform), column))
	}
	lines := []string{heads, hosts}
	for row := x.top; row < bottom; row++ {
		mark, digit, name := " ", " ", shorten(text.Inline(x.names[row]), names-gutter-2)
		if row < 9 {
			digit = fmt.Sprint(row + 1)
		}
		if row == x.row {
			mark, name = "›", text.Bold.Of(name)
		}
		line := mark + " " + text.Dim.Of(digit) + " " + fit(name, names-gutter-2) + "  "
		for col := x.left; col < right; col++ {
			content := " "
			if n, ok := v.Node(x.id(row, col)); ok {
				content += cell(n, last.nodes[n.ID], v.Inherited(n.ID), column-2)
			}
			if row == x.row && col == x.column {
				content = text.Reverse.Of(ansi.Strip(content) + " ")
			}
			line += fit(content, column)
		}
		lines = append(lines, line)
	}
	return lines
}

// lanes says where a platform's lanes run.
func lanes(v *client.View, platform string) string {
	var places []string
	for _, lane := range v.Lanes {
		if place := text.Lane(lane); lane.Platform == platform && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return text.Join(", ", places...)
}

// cell shows a node. While it runs, a bar compares it with its last duration.
func cell(n api.Node, expected int64, inherited bool, width int) string {
	glyph, style := text.Look(n.Status)
	var detail string
	switch {
	case n.SilentSince != 0:
		detail = text.Duration(spent(n)) + text.Yellow.Of(" silent")
	case n.Overdue:
		detail = text.Duration(spent(n)) + text.Yellow.Of(" overdue")
	case n.Status == api.Running && n.StartedAt != nil:
		detail = text.Duration(spent(n))
		if expected > 0 {
			usual := " ~" + text.Duration(expected)
			room := min(width-len(detail+usual)-3, 8)
			detail += " " + bar(float64(spent(n))/float64(expected), room) + text.Dim.Of(usual)
		}
	case n.Status == api.Pending && n.ReadyAt != 0:
		detail = text.Dim.Of("waiting")
	case n.Status == api.Pending:
	case n.ReusedFrom != nil:
		detail = text.Dim.Of("reused")
	case n.DurationMs != nil && (n.Status.Passed() || n.Status == api.Failed):
		detail = text.Join(" ", text.Duration(*n.DurationMs), text.Ending(n.Attempt))
	default:
		detail = string(n.Status)
	}
	if inherited {
		detail += text.Dim.Of(" earlier")
	} else if n.Attempt.Attempt > 1 {
		detail += text.Dim.Of(fmt.Sprintf(" #%d", n.Attempt.Attempt))
	}
	return text.Join(" ", style.Of(glyph), detail)
}

func bar(part float64, width int) string {
	width = max(width, 0)
	full := int(min(max(part, 0), 1) * float64(width))
	return text.Cyan.Of(strings.Repeat("━", full)) + text.Dim.Of(strings.Repeat("┄", width-full))
}

// shorten cuts the middle out of a name, whose end tells shards and arguments apart.
func shorten(name string, width int) string {
	full := ansi.StringWidth(name)
	if full <= width {
		return name
	}
	head := max(width/2, 1)
	return ansi.Truncate(name, head, "…") + ansi.TruncateLeft(name, full-(width-head), "")
}

// fit cuts or pads s to a width.
func fit(s string, width int) string {
	s = ansi.Truncate(s, max(width, 0), "…")
	return s + strings.Repeat(" ", max(width-ansi.StringWidth(s), 0))
}
