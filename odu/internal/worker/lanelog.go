package worker

import "slices"

// maxLaneLog caps the output of a lane's background processes.
const maxLaneLog = 8 << 20

// writeLate sends what a background process wrote after its node had ended.
func (l *lane) writeLate(p []byte) error {
	size := int64(len(p))
	room := maxLaneLog - (l.late.Add(size) - size)
	if room < 0 {
		return nil
	}
	if room < size {
		p = slices.Concat(p[:room], []byte("\nodu: the lane's log is full; later output was dropped\n"))
	}
	return l.send(laneEvent{Late: p})
}
