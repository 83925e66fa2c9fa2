package catalog

import (
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
)

// Listing is one harness's catalog. It is never empty.
type Listing struct {
	Export
	harness.Traits
	name string
}

// Find returns the row that the harness would run for an id.
func (l *Listing) Find(id string) (harness.Model, bool) {
	ways := []func(harness.Model) bool{
		func(m harness.Model) bool { return m.ID == id },
		func(m harness.Model) bool { return m.ResolvedID == id },
	}
	if l.TaggedIDs {
		ways = append(ways, func(m harness.Model) bool {
			return Untagged(m.ID) == Untagged(id) || Untagged(m.ResolvedID) == Untagged(id)
		})
	}
	if l.LooseIDs {
		// Such a harness would run a part of a name too, but only a whole name counts here. It may
		// lack its provider, or have an effort added.
		ways = append(ways, func(m harness.Model) bool {
			_, name, _ := strings.Cut(m.ID, "/")
			return name == id || m.ID == WithoutEffort(id) || name == WithoutEffort(id)
		})
	}
	for _, matches := range ways {
		if i := slices.IndexFunc(l.Models, matches); i >= 0 {
			return l.Models[i], true
		}
	}
	return harness.Model{}, false
}

// Lacks reports whether an id that Find misses is known to be absent. It is not if the catalog is
// partial, or an extension may add the id's provider.
func (s *Set) Lacks(l *Listing, id string) bool {
	if l.PartialCatalog {
		s.notice(`id '%s' is not verified, as the %s catalog lists only some models (nearest: %s); if it works, add it to "unlisted" in the index`,
			id, l.name, strings.Join(l.Nearest(id), ", "))
		return false
	}
	provider, _, qualified := strings.Cut(id, "/")
	if !l.UnlistedProviders || !qualified ||
		slices.ContainsFunc(l.Models, func(m harness.Model) bool { return strings.HasPrefix(m.ID, provider+"/") }) {
		return true
	}
	s.notice("the %s catalog does not list provider '%s', which an extension may add; id '%s' is not verified", l.name, provider, id)
	return false
}

// Nearest returns the listed ids that are most like id.
func (l *Listing) Nearest(id string) []string {
	var ids []string
	for _, m := range l.Models {
		ids = append(ids, m.ID)
		if m.ResolvedID != "" {
			ids = append(ids, m.ResolvedID)
		}
	}
	return fault.Nearest(id, ids, 3)
}

// Untagged returns an id without one trailing "[...]".
func Untagged(id string) string {
	if open := strings.LastIndexByte(id, '['); open > 0 && strings.HasSuffix(id, "]") {
		return id[:open]
	}
	return id
}
