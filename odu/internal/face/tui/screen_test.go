package tui

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
)

// fleetFrame is a run on three platforms, with a queue, shards and debt.
func fleetFrame() api.NodesFrame {
	started := time.Now().Add(-5 * time.Second).UnixMilli()
	node := func(id string, status api.Status, shard *api.Shard) api.Node {
		return api.Node{ID: id, Shard: shard, Attempt: api.Attempt{Attempt: 1, Status: status, StartedAt: &started,
			LogKey: id}}
	}
	f := api.NodesFrame{
		Kind: api.Snapshot, Run: api.Row{Pipeline: "ci", SHA: "1a2b3c4d", Seq: 2, State: api.StateRunning,
			Branch: "a\x1b[2Jb", CreatedAt: started},
		Nodes: []api.Node{
			node("e2e@x86_64-linux", api.Running, nil), node("pack(\x1b]0;x\a\n日本語)@x86_64-linux", api.Pending, nil),
			node("e2e@aarch64-darwin", api.Pending, nil), node("e2e@aarch64-linux", api.Pending, nil),
		},
		Lanes: []api.Lane{
			{Platform: "x86_64-linux", Phase: api.LaneRunning, Host: "ci-1"},
			{Platform: "x86_64-linux", Phase: api.LaneRunning, Host: "ci-2"},
			{Platform: "aarch64-darwin", Phase: api.LaneQueued, Position: 2},
		},
		Debt: []api.Debt{{Context: "e2e@x86_64-linux", LastError: "rate limited"}},
	}
	for i := range 2 {
		f.Nodes = append(f.Nodes, node(fmt.Sprintf("e2e[%d-of-2]@x86_64-linux", i+1), api.Running,
			&api.Shard{Of: "e2e@x86_64-linux", Index: i, Total: 2}))
	}
	return f
}

func newModel(t *testing.T) *model {
	m := &model{Options: Options{Run: &client.View{}}, ctx: t.Context(), auto: true}
	m.Update(frameMsg{frame: fleetFrame()})
	return m
}

func TestScreenShowsQueueHostsShardsAndDebt(t *testing.T) {
	m := newModel(t)
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	m.Update(lastRun{whole: 40_000, nodes: map[string]int64{"e2e@x86_64-linux": 30_000}})
	screen := ansi.Strip(m.View().Content)
	t.Log("\n" + screen)
	for _, want := range []string{"queued, position 2", "ci-1, ci-2", "2 e2e[1-of-2]", "4 pack(",
		"1 GitHub status owed: rate limited", "of ~40s", "~30s"} {
		if !strings.Contains(screen, want) {
			t.Errorf("no %q on the screen", want)
		}
	}
}

func TestLongNamesKeepTheirShard(t *testing.T) {
	if got := shorten("integration::browser[12-of-16]", 22); got != "integratio…r[12-of-16]" {
		t.Errorf("got %q", got)
	}
}

func TestScreenFitsAnyTerminalAfterAnyKeys(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		m := newModel(t)
		for range rapid.IntRange(1, 20).Draw(rt, "steps") {
			switch rapid.IntRange(0, 3).Draw(rt, "kind") {
			case 0:
				m.Update(tea.WindowSizeMsg{Width: rapid.IntRange(0, 120).Draw(rt, "width"),
					Height: rapid.IntRange(0, 40).Draw(rt, "height")})
			case 1:
				key := rapid.SampledFrom([]rune("hjkl19JKgGf?")).Draw(rt, "key")
				m.Update(tea.KeyPressMsg{Code: key, Text: string(key)})
			case 2:
				m.Update(tea.MouseClickMsg{X: rapid.IntRange(0, 120).Draw(rt, "x"),
					Y: rapid.IntRange(0, 40).Draw(rt, "y")})
			case 3:
				data := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"\n", "\r", "\t", "語", "\x1b[31m",
					"\x1b[H", "\xff", strings.Repeat("x", 90)})).Draw(rt, "log"), "")
				m.Update(pageMsg{asked: m.pane.asked,
					LogPage: api.LogPage{Data: []byte(data), Size: int64(len(data)), EOF: true}})
			}
			screen := m.View().Content
			lines := strings.Split(screen, "\n")
			if len(lines) > max(m.height, 1) || strings.ContainsAny(screen, "\a\r\t") ||
				strings.Contains(screen, "\x1b[H") || strings.Contains(screen, "\x1b[2J") {
				rt.Fatalf("screen of %dx%d: %q", m.width, m.height, screen)
			}
			for _, line := range lines {
				if ansi.StringWidth(line) > m.width {
					rt.Fatalf("a line is wider than %d: %q", m.width, line)
				}
			}
		}
	})
}

func TestAFollowedLogMovesToTheCauseWhenItsRecipeFails(t *testing.T) {
	m := newModel(t)
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	n, _ := m.selected()
	if !m.pane.follow || m.pane.key != n.LogKey {
		t.Fatalf("the running node is not followed: %+v", m.pane)
	}
	n.Status = api.Failed
	n.Failure = &api.Failure{}
	n.Failure.ExcerptSource, n.Failure.ExcerptLine = api.FromReporter, 12
	n.Failure.Tests = []api.FailedTest{{Name: "TestA", File: "a_test.go", Line: 7}}
	frame := fleetFrame()
	frame.Nodes[slices.IndexFunc(frame.Nodes, func(other api.Node) bool { return other.ID == n.ID })] = n
	m.Update(frameMsg{frame: frame})
	if m.pane.follow || !strings.Contains(m.View().Content, "at a_test.go:7") {
		t.Errorf("following: %v, on the screen:\n%s", m.pane.follow, m.View().Content)
	}
	m.Update(tea.KeyPressMsg{Code: 'f', Text: "f"})
	m.Update(tickMsg{})
	if !m.pane.follow {
		t.Error("the pane went back to the cause, though the user asked for the end")
	}
}
