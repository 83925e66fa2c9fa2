// Package quota keeps what harnesses say of their accounts' usage windows, and decides from that
// which accounts to spare and which to spend first. Everything but store.go, seats.go and refresh.go is pure.
//
// A reading is evidence only about the windows that it holds, and only until they reset. What is
// not known excludes nothing. Readings are a cache: if they are lost, they are taken again.
package quota

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/model"
)

// Account is one login of a harness.
type Account struct {
	Harness string `json:"harness"`
	Name    string `json:"account,omitzero"` // as in fleet.json
	Dir     string `json:"dir,omitzero"`     // its pinned config directory
}

// is goes by the directory, so that an account can be renamed.
func (a Account) is(other Account) bool { return a.Harness == other.Harness && a.Dir == other.Dir }

// fileName names the files that belong to the account with one provider.
func (a Account) fileName(provider string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{a.Harness, a.Dir, provider})))
}

// Reading is what is known of an account with one provider.
type Reading struct {
	Account
	model.Quota
	// These two are on the reading that has no provider.
	Asked time.Time `json:"asked,omitzero"` // when the harness was last asked, whatever came of it
	Error string    `json:"error,omitzero"` // why it could not say

	Agents int `json:"-"` // how many others are at work on it now, where that has been counted
}

func (r Reading) String() string {
	name := r.Harness
	if r.Provider != "" {
		name += ":" + r.Provider
	}
	return model.OnAccount(name, r.Name)
}

// At returns the reading without the windows that have reset by then, or that are dated after it.
func (r Reading) At(now time.Time) Reading {
	over := func(w model.Window) bool { return !now.Before(end(w)) || misdated(w, now) }
	r.Windows = slices.DeleteFunc(slices.Clone(r.Windows), over)
	r.Overage = r.Overage && slices.ContainsFunc(r.Windows, model.Window.Full)
	return r
}

// misdated reports whether a window was read before the clock was set back.
func misdated(w model.Window, now time.Time) bool { return w.Read.Sub(now) > time.Minute }

// Believed returns a report without the resets that are too far off to be true, such as one in
// milliseconds that was taken for seconds. A run would wait for those for ever.
func Believed(q model.Quota, now time.Time) model.Quota {
	const longest = 31 * 24 * time.Hour // for a window of unknown length
	q.Windows = slices.Clone(q.Windows)
	for i, w := range q.Windows {
		if w.Resets.Sub(now)/2 > cmp.Or(w.Length.D(), longest) { // Twice the length allows for rounding and a slow clock.
			q.Windows[i].Resets = time.Time{}
		}
	}
	return q
}

// Reopened reports whether the named window has been read since a time, and requests would be served.
func (r Reading) Reopened(window string, since time.Time) bool {
	return slices.ContainsFunc(r.Windows, func(w model.Window) bool { return w.Name == window && w.Read.After(since) && (!w.Full() || r.Overage) })
}

// unknownReset is how long a window's figure is believed when its reset is not known.
const unknownReset = 15 * time.Minute

// end returns when a window's figure stops being true.
func end(w model.Window) time.Time {
	if w.Resets.IsZero() {
		return w.Read.Add(unknownReset)
	}
	return w.Resets
}

// bounding returns the windows that limit a model with any of these ids.
func bounding(windows []model.Window, ids ...string) []model.Window {
	names := strings.ToLower(strings.Join(ids, " "))
	return slices.DeleteFunc(slices.Clone(windows), func(w model.Window) bool { return !strings.Contains(names, strings.ToLower(w.Model)) })
}
