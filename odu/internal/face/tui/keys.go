package tui

import (
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
)

// keyHelp is what "?" shows.
const keyHelp = `arrows, h j k l   select a node       1-9         jump to a row
Tab               the next failure    click       select a node
r                 rerun the node      c, C        cancel the node, its lane
PgUp, PgDn        scroll the log      K, J, wheel scroll by lines
g, Home           the log's start     G, End      its end
f                 follow or pause     / n N Esc   search, next, previous, clear
d                 leave; the run goes on
q, Ctrl-C, Ctrl-D `

func (m *model) onKey(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	if m.search.typing && name != "ctrl+c" {
		return m.onSearchKey(key)
	}
	m.help = name == "?" && !m.help
	if step, ok := map[string][2]int{
		"left": {0, -1}, "h": {0, -1}, "right": {0, 1}, "l": {0, 1},
		"up": {-1, 0}, "k": {-1, 0}, "down": {1, 0}, "j": {1, 0},
	}[name]; ok {
		m.move(m.matrix.row+step[0], m.matrix.column+step[1])
	}
	switch name {
	case "q", "ctrl+c", "ctrl+d":
		return tea.Quit
	case "d":
		m.ending = Detached
		return tea.Quit
	case "ctrl+z":
		return tea.Suspend
	case "1", "2", "3", "4", "5", "6", "7", "8", "9":
		m.move(int(name[0]-'1'), m.matrix.column)
	case "tab":
		m.auto = false
		m.matrix.selectNextFailure(m.Run)
	case "r":
		return m.rerun()
	case "c", "C":
		return m.cancel(name == "C")
	case "pgup":
		return m.scroll(-max(m.pane.height-1, 1))
	case "pgdown", "space":
		return m.scroll(max(m.pane.height-1, 1))
	case "K":
		return m.scroll(-1)
	case "J":
		return m.scroll(1)
	case "g", "home":
		return m.jump(0)
	case "G", "end":
		return m.tail()
	case "f":
		if !m.pane.follow {
			return m.tail()
		}
		m.auto = false
		m.pane.pause()
	case "/":
		m.auto, m.search = false, search{typing: true}
	case "n", "enter":
		return m.nextMatch(1)
	case "N":
		return m.nextMatch(-1)
	case "esc":
		m.search, m.notice = search{}, ""
	}
	return nil
}

func (m *model) move(row, column int) {
	m.auto = false
	m.matrix.move(row, column)
}

func (m *model) onSearchKey(key tea.KeyPressMsg) tea.Cmd {
	s := &m.search
	switch key.String() {
	case "enter":
		s.typing = false
		return m.find()
	case "esc":
		*s = search{}
	case "backspace":
		_, size := utf8.DecodeLastRuneInString(s.query)
		s.query = s.query[:len(s.query)-size]
	case "ctrl+u":
		s.query = ""
	default:
		s.query += key.Text
	}
	return nil
}

func (m *model) onWheel(mouse tea.Mouse) tea.Cmd {
	step := map[tea.MouseButton]int{tea.MouseWheelUp: -1, tea.MouseWheelDown: 1}[mouse.Button]
	if mouse.Y < headerRows+m.layout().matrix {
		m.move(m.matrix.row+step, m.matrix.column)
		return nil
	}
	return m.scroll(3 * step)
}
