package harness

import (
	_ "embed"
	"maps"
	"reflect"
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

// Set is the harnesses of one home, in order of preference.
type Set []*Harness

// builtin returns the harnesses that need no config.
func builtin() Set {
	pi := newPi("pi")
	pi.Verified = "1.10.0"
	return append(Set{pi, newOmp(), newClaude(), newCodex(), newOpencode()}, others()...)
}

// Load returns the harnesses that a home defines, by name, and then the built-in ones.
func Load(h *home.Home) (Set, error) {
	settings, err := h.Settings()
	if err != nil {
		return nil, err
	}
	var defined Set
	known := builtin()
	for _, name := range slices.Sorted(maps.Keys(settings.Harnesses)) {
		def := settings.Harnesses[name]
		if b, err := known.Get(name); err == nil && def.Command != "" && reflect.DeepEqual(def, home.Harness{Command: def.Command}) {
			b.Command = def.Command
			continue
		}
		user, err := define(name, def)
		if err != nil {
			return nil, fault.Refuse(fault.BadConfig, "%s: harnesses.%s: %w", h.Config("fleet.json"), name, err)
		}
		defined = append(defined, user)
		known = slices.DeleteFunc(known, func(b *Harness) bool { return strings.EqualFold(b.Name, name) })
	}
	all := append(defined, known...)
	for _, name := range slices.Sorted(maps.Keys(settings.Accounts)) {
		pinned, err := all.Get(name)
		if err == nil {
			err = pinned.pinAll(settings.Accounts[name])
		}
		if err != nil {
			return nil, fault.Refuse(fault.BadAccount, "%s: accounts.%s: %w", h.Config("fleet.json"), name, err)
		}
	}
	return all, nil
}

// Get returns the named harness, installed or not.
func (s Set) Get(name string) (*Harness, error) {
	names := make([]string, len(s))
	for i, h := range s {
		names[i] = h.Name
		if strings.EqualFold(h.Name, name) {
			return h, nil
		}
	}
	return nil, fault.Refuse(fault.UnknownHarness, "unknown harness %q (nearest: %s); define it under harnesses in fleet.json",
		name, strings.Join(fault.Nearest(name, names, 1), ""))
}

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
