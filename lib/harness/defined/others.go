package defined

import (
	_ "embed"
	"maps"
	"slices"

	"fleetkit/lib/harness"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

//go:embed others.json
var othersJSON []byte

// Others returns the harnesses that we know only by their command lines, in the format of
// fleet.json. None is verified.
func Others() harness.Set {
	var defs map[string]home.Harness
	if err := jsonx.Decode("others.json", othersJSON, &defs, jsonx.Strict); err != nil {
		panic(err)
	}
	var set harness.Set
	for _, name := range slices.Sorted(maps.Keys(defs)) {
		h, err := New(name, defs[name])
		if err != nil {
			panic(err)
		}
		h.Untried = true
		h.UncheckedIDs = false // A catalog that we have never seen is no reason to refuse an id.
		set = append(set, h)
	}
	return set
}
