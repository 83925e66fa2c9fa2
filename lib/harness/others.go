package harness

import (
	_ "embed"
	"maps"
	"slices"

	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

//go:embed others.json
var othersJSON []byte

// others returns the harnesses that we know only by their command lines, in the format of
// fleet.json. None is verified.
func others() Set {
	var defs map[string]home.Harness
	if err := jsonx.Decode("others.json", othersJSON, &defs, jsonx.Strict); err != nil {
		panic(err)
	}
	set := Set{newPi("pi-signed")}
	for _, name := range slices.Sorted(maps.Keys(defs)) {
		h, err := define(name, defs[name])
		if err != nil {
			panic(err)
		}
		set = append(set, h)
	}
	for _, h := range set {
		h.untried = true
	}
	return set
}
