package edit

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"fleetkit/lib/harness"
	"fleetkit/lib/routing"
)

// roomyWindow is a context window, in tokens, that is enough for an agent's work.
const roomyWindow = 100_000

// candidate is a row of a catalog, with what can be read from its id.
type candidate struct {
	harness.Model
	name         string   // as it is through every harness: acme-quick-4-5
	family       []string // the words of the name: acme, quick
	version      []int    // its numbers: 4, 5
	relativeCost float64  // 1 for a model that costs as much as the user's own; 0 when unknown
}

// alternativesTo returns the models that could work beside the user's own, in the catalog's order.
// They are from the same provider, since that is the one login which is known to be in use.
func alternativesTo(own harness.Model, models []harness.Model) []candidate {
	self := newCandidate(own, own)
	var siblings []candidate
	for _, m := range models {
		if path.Dir(m.ID) == path.Dir(own.ID) && m.ID != defaultAlias && path.Base(m.ID) != routing.AutoModel {
			siblings = append(siblings, newCandidate(m, own))
		}
	}
	usable := keep(siblings, func(c candidate) bool {
		roomy := c.ContextWindow >= min(own.ContextWindow, roomyWindow)
		offer := slices.ContainsFunc(siblings, c.isOfferOf)
		return c.name != self.name && c.relativeCost > 0 && roomy && !offer && specialty(c.ID) == ""
	})
	latest := keep(usable, func(c candidate) bool { return !slices.ContainsFunc(usable, c.isOlderThan) })
	latest = prefer(latest, func(c candidate) bool { return !c.isOlderThan(self) })

	// A provider may also serve other makers' models.
	return prefer(latest, func(c candidate) bool { return c.brand() == self.brand() })
}

// specialty returns the word of an id which says that the model is made for other work than coding, or "".
func specialty(id string) string {
	words := strings.FieldsFunc(strings.ToLower(path.Base(id)), func(r rune) bool { return !unicode.IsLetter(r) })
	for word := range strings.FieldsSeq("audio computer embed embedding guard image live moderation ocr realtime research robotics safeguard search transcribe tts video whisper") {
		if slices.Contains(words, word) {
			return word
		}
	}
	return ""
}

func newCandidate(m, own harness.Model) candidate {
	c := candidate{Model: m, name: routing.Identities(cmp.Or(m.ResolvedID, m.ID))[0], relativeCost: relativeCost(m, own)}
	for word := range strings.SplitSeq(c.name, "-") {
		digits := strings.TrimRightFunc(word, unicode.IsLetter) // A version may end in a letter.
		if number, err := strconv.Atoi(digits); err == nil {
			c.version = append(c.version, number)
		} else {
			c.family = append(c.family, word)
		}
	}
	return c
}

func (c candidate) brand() string {
	brand, _, _ := strings.Cut(c.name, "-")
	return brand
}

func (c candidate) isOlderThan(other candidate) bool {
	return slices.Equal(c.family, other.family) && slices.Compare(c.version, other.version) < 0
}

// isOfferOf reports whether this row only sells the other model on special terms: as a dated
// snapshot, a faster service or a batch. A longer name at a lower price is a smaller model instead.
func (c candidate) isOfferOf(other candidate) bool {
	suffix, extends := strings.CutPrefix(c.ID, other.ID)
	switch {
	case !extends, suffix == "":
		return false
	case suffix[0] == ':', c.name == other.name:
		return true
	}
	laterVersion := other.isOlderThan(c)
	return suffix[0] == '-' && !laterVersion && other.relativeCost > 0 && c.relativeCost >= other.relativeCost
}

// relativeCost compares by price. Subscriptions list none, and then it compares by description.
func relativeCost(m, own harness.Model) float64 {
	switch {
	case priced(own) && priced(m):
		return (m.Price.Input + m.Price.Output) / (own.Price.Input + own.Price.Output)
	case priced(own), m.Description == "":
		return 0
	}
	return describedCost(m) / describedCost(own)
}

func priced(m harness.Model) bool { return m.Price != nil && m.Price.Output > 0 }

// describedCost is 1 for a model that is sold as cheap, 3 for one that is sold as the best, and else 2.
func describedCost(m harness.Model) float64 {
	says := func(phrase string) bool { return strings.Contains(strings.ToLower(m.Description), phrase) }
	switch {
	case slices.ContainsFunc([]string{"affordable", "cheap", "fastest"}, says):
		return 1
	case slices.ContainsFunc([]string{"most capable", "toughest"}, says):
		return 3
	}
	return 2
}

func keep(candidates []candidate, wanted func(candidate) bool) []candidate {
	return slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return !wanted(c) })
}

// prefer is keep, unless that would leave nothing.
func prefer(candidates []candidate, wanted func(candidate) bool) []candidate {
	if kept := keep(candidates, wanted); len(kept) > 0 {
		return kept
	}
	return candidates
}
