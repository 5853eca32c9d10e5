package surface

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// However slow the machine, this package's runs of calls become lone.
func init() { loneGap = 24 * time.Hour }

func TestWhatEndsARunOfLoneCalls(t *testing.T) {
	var turns atomic.Uint64
	for name, between := range map[string]func(*streak){
		"a pause":                  func(*streak) { time.Sleep(2 * loneGap) },
		"a call beside another":    func(s *streak) { s.extend(&turns, false) },
		"another link's run":       func(*streak) { new(streak).extend(&turns, true) },
		"another link's busy call": func(*streak) { new(streak).extend(&turns, false) },
	} {
		synctest.Test(t, func(t *testing.T) {
			var s streak
			for range 2 {
				for n := range 2 * loneAfter {
					if lone := s.extend(&turns, true); lone != (n >= loneAfter) {
						t.Errorf("around %s, call %d: lone is %v", name, n, lone)
					}
				}
				between(&s)
			}
		})
	}
}
