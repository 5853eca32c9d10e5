package surface

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/odu-ci/odu/surface/attachment"
)

const systemName = "system"

// system has no name, which is what lets it declare the reserved members.
var system = &Surface{}

// The reserved members, which every surface and sibling serves whatever is
// exposed. Interceptors do not see them.
var (
	Live = NewProcedure[Empty, Empty](system, "system.live", "Answers if the server is alive.", ReadOnly())

	Identify = NewProcedure[Empty, Identity](system, "system.identity", "Says which process answers.", ReadOnly())

	ClockNow = NewProcedure[Empty, Clock](system, "system.clockNow", "Reads the server's clock.", ReadOnly())

	Capabilities = NewProcedure[Empty, Offer](system, "system.capabilities",
		"Says what this face takes beyond text.", ReadOnly())

	Exposed = NewProcedure[Empty, []string](system, "system.exposed",
		"Lists the wire tags that this caller may use, apart from the reserved ones.", ReadOnly())
)

// Empty is {} on the wire, where struct{} is null.
type Empty struct{}

// Identity is the answer of [Identify].
type Identity struct {
	Kind      string `json:"kind" jsonschema:"enum=anonymous,enum=identified"`
	StartedAt int64  `json:"startedAt" doc:"Milliseconds since the epoch."`
	ProcessID string `json:"processId" doc:"A UUID that is new in each process."`
	Baked     *Build `json:"baked,omitzero"`
}

// Build identifies a server's program. See [WithBuild].
type Build struct {
	ContractVersion string `json:"contractVersion"`
	BuildID         string `json:"buildId"`
	Commit          string `json:"commit"`
}

// Clock is the answer of [ClockNow].
type Clock struct {
	EpochMs int64 `json:"epochMs"`
}

// Offer is the answer of [Capabilities].
type Offer struct {
	Attachments *AttachmentOffer `json:"attachments,omitzero" doc:"Absent on a face that takes text only."`
}

// AttachmentOffer says which attachments a face takes. Version is 1.
type AttachmentOffer struct {
	Version    int      `json:"version"`
	MediaTypes []string `json:"mediaTypes"`
	MaxBytes   int      `json:"maxBytes"`
}

var processID = sync.OnceValue(func() string {
	var b [16]byte
	_, _ = rand.Read(b[:])  // never fails
	b[6] = b[6]&0x0f | 0x40 // the UUID's version, 4
	b[8] = b[8]&0x3f | 0x80 // its variant
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
})

// ProcessID returns the id by which [Identify] names this process.
func ProcessID() string { return processID() }

func (s *Server) serveSystem() {
	started := time.Now().UnixMilli()
	Live.Serve(s, func(context.Context, Empty) (Empty, error) { return Empty{}, nil })
	ClockNow.Serve(s, func(context.Context, Empty) (Clock, error) { return Clock{time.Now().UnixMilli()}, nil })
	Identify.Serve(s, func(context.Context, Empty) (Identity, error) {
		id := Identity{Kind: "anonymous", StartedAt: started, ProcessID: ProcessID(), Baked: s.build}
		if s.build != nil {
			id.Kind = "identified"
		}
		return id, nil
	})
	Capabilities.Serve(s, func(ctx context.Context, _ Empty) (Offer, error) {
		if !requestFrom(ctx).access.attachments {
			return Offer{}, nil
		}
		return Offer{&AttachmentOffer{Version: 1, MediaTypes: attachment.MediaTypes(), MaxBytes: attachment.MaxSize}}, nil
	})
	Exposed.Serve(s, func(ctx context.Context, _ Empty) ([]string, error) {
		var tags []string
		for tag, route := range requestFrom(ctx).access.byTag {
			if route.member.surface != system {
				tags = append(tags, tag)
			}
		}
		slices.Sort(tags)
		return tags, nil
	})
}
