package land

import (
	"slices"

	"fleetkit/lib/checkout"
	"fleetkit/lib/git"
	"fleetkit/lib/land/batch"
)

// edits notes which checks have changed the files of a checkout that git does not ignore.
type edits struct {
	checkout checkout.Checkout
	watched  bool
	left     git.Leftovers
	state    string
	madeBy   []batch.Check
}

func watchEdits(c checkout.Checkout, watched bool) *edits {
	e := &edits{checkout: c, watched: watched}
	if watched {
		// If git fails here, the first check counts as having changed something, which is safe.
		e.left, _ = c.Leftovers()
		e.state, _ = c.Fingerprint(e.left)
	}
	return e
}

func (e *edits) noteAfter(check batch.Check) {
	if !e.watched {
		return
	}
	state, err := e.checkout.Fingerprint(e.left)
	if err != nil || state != e.state {
		e.madeBy = append(e.madeBy, check)
	}
	e.state = state
}

func (e *edits) madeByOthersThan(checks []batch.Check) bool {
	return slices.ContainsFunc(e.madeBy, func(check batch.Check) bool { return !slices.Contains(checks, check) })
}
