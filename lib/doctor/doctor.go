// Package doctor looks for what would keep a fleet from working. Examine changes nothing and sends
// no prompt. Live spends tokens, which it books in the ledger.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"fleetkit/lib/lane"
)

// Status says how much a finding matters.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Warning Status = "warning" // runs can go ahead
	Problem Status = "problem"
)

// Finding is the outcome of one check. Unless it is OK, its message ends with the fix.
type Finding struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Trial   *Trial `json:"trial,omitzero"`
}

func (s Status) of(check, format string, args ...any) Finding {
	return Finding{Check: check, Status: s, Message: fmt.Sprintf(format, args...)}
}

// Examine makes every check of a home and its lanes.
func Examine(ctx context.Context, set lane.Set) []Finding {
	h := set.Home
	checks := []func() []Finding{
		func() []Finding {
			return []Finding{gitProgram(), optional(ctx, "tmux", "spawn --tmux"), optional(ctx, "ssh", "a lane on another host")}
		},
		binaries,
		func() []Finding { return state(h) },
		func() []Finding { return confinement(h) },
		func() []Finding { return placement(ctx, h) },
		func() []Finding { return config(ctx, h) },
		func() []Finding { return harnesses(ctx, h) },
		func() []Finding { return lanes(ctx, set) },
	}
	return slices.Concat(sideBySide(checks, func(check func() []Finding) []Finding { return check() })...)
}

// sideBySide examines things at once, since some take seconds to answer, and keeps their order.
func sideBySide[T any](things []T, examine func(T) []Finding) [][]Finding {
	found := make([][]Finding, len(things))
	var group sync.WaitGroup
	for i, thing := range things {
		group.Go(func() { found[i] = examine(thing) })
	}
	group.Wait()
	return found
}
