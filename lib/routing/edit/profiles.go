package edit

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
)

// Profiles returns a dispatch file with each role, and its stand_in, replaced by the model
// that it means. Everything else keeps its value and its place.
func Profiles(x *routing.Index, path string) (jsontext.Value, error) {
	data, err := jsonx.ReadFile(path, jsonx.MaxConfig)
	if err != nil {
		return nil, err
	}
	d, err := routing.ParseDispatch(path, data)
	if err != nil {
		return nil, err
	}
	for _, c := range d.Chains() {
		for _, p := range c.Profiles() {
			m, err := x.Member(p)
			if veto := x.Veto(m); fault.Is(veto, fault.Retired) {
				err = veto
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", path, c.Name, err)
			}
		}
	}
	var chain rewrite = func(_ string, value []byte) []byte { return chainWithIDs(x, value) }
	var ladder rewrite = func(key string, value []byte) []byte {
		if jsontext.Value(value).Kind() == '{' {
			return each(value, only(chain, "rungs"))
		}
		return chain(key, value)
	}
	rule := func(key string, value []byte) []byte {
		if sameKey(key, "ladder") {
			return ladder(key, value)
		}
		return only(chain, "use")(key, value)
	}
	return each(jsonx.Text(data), func(key string, value []byte) []byte {
		switch {
		case sameKey(key, "rules"):
			return each(value, func(_ string, value []byte) []byte { return each(value, rule) })
		case sameKey(key, "ladder"):
			return ladder(key, value)
		case sameKey(key, "tiers"):
			return each(value, chain)
		}
		return only(chain, "default", "judge", "auditor", "designer")(key, value)
	}), nil
}

// rewrite gives the new value of a member or an element.
type rewrite func(key string, value []byte) []byte

// each rewrites everything directly inside an object or an array.
func each(text []byte, change rewrite) (out []byte) {
	spans, _ := spansOf(text)
	done := 0
	for _, at := range spans {
		out = append(append(out, text[done:at.value]...), change(at.name, text[at.value:at.end])...)
		done = at.end
	}
	return append(out, text[done:]...)
}

// only limits a rewrite to some keys.
func only(change rewrite, keys ...string) rewrite {
	return func(key string, value []byte) []byte {
		if slices.ContainsFunc(keys, func(k string) bool { return sameKey(k, key) }) {
			return change(key, value)
		}
		return value
	}
}

func chainWithIDs(x *routing.Index, chain []byte) []byte {
	if jsontext.Value(chain).Kind() == '[' {
		return each(chain, func(_ string, profile []byte) []byte { return chainWithIDs(x, profile) })
	}
	var p model.Profile
	_ = json.Unmarshal(chain, &p) // ParseDispatch has accepted it.
	m, err := x.Member(p)
	if err != nil || p.Harness == "" { // A disabled profile need not resolve, and a chain may be null.
		return chain
	}
	return withIDs(chain, m)
}

// withIDs returns a profile that has the member's id where its role was.
func withIDs(profile []byte, m model.Member) []byte {
	var fields, out jsonx.Object
	_ = json.Unmarshal(profile, &fields) // The caller has read it as a profile.
	for _, f := range fields {
		switch {
		case sameKey(f.Name, "stand_in"), sameKey(f.Name, "model") && m.Role != "":
			continue
		case sameKey(f.Name, "role") && m.Role != "":
			f = jsonx.Member{Name: "model", Value: oneLine(m.Model)}
		case sameKey(f.Name, "then") && m.Then != nil:
			f.Value = withIDs(f.Value, *m.Then)
		}
		out = append(out, f)
	}
	return oneLine(out)
}
