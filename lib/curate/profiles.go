package curate

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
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
	text := jsonx.Text(data)
	for _, c := range d.Chains() {
		for i, p := range c.Chain {
			at := c.Path
			if jsontext.Value(lookup(text, at...)).Kind() == '[' {
				at = append(slices.Clip(at), fmt.Sprint(i))
			}
			m, err := x.Member(p)
			if err == nil {
				err = retired(x, m)
			}
			if err == nil {
				text = splice(text, named(lookup(text, at...), m), at...)
			} else if !p.Disabled() {
				return nil, fmt.Errorf("%s: %s: %w", path, c.Name, err)
			}
		}
	}
	return text, nil
}

func retired(x *routing.Index, m routing.Member) error {
	if err := x.Veto(m); fault.Is(err, "retired") {
		return err
	}
	if m.Then != nil {
		return retired(x, *m.Then)
	}
	return nil
}

// named returns a profile that has the member's id where its role was.
func named(profile []byte, m routing.Member) jsonx.Object {
	var fields, out jsonx.Object
	_ = json.Unmarshal(profile, &fields) // it has been read as a profile
	for _, f := range fields {
		switch {
		case sameKey(f.Name, "stand_in"), sameKey(f.Name, "model") && m.Role != "":
			continue
		case sameKey(f.Name, "role") && m.Role != "":
			f = jsonx.Member{Name: "model", Value: oneLine(m.Model)}
		case sameKey(f.Name, "then") && m.Then != nil:
			f.Value = oneLine(named(f.Value, *m.Then))
		}
		out = append(out, f)
	}
	return out
}

// Unapplied lists the keys of a dispatch file that steer firstmate's quota ranking, and
// change nothing here.
func Unapplied(g *routing.Generation) (keys []string) {
	text := jsonx.Text(g.Files.Dispatch)
	for _, key := range []string{"floor", "select"} {
		if hasKey(text, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func hasKey(text jsontext.Value, key string) bool {
	if text.Kind() != '{' && text.Kind() != '[' {
		return false
	}
	spans, _ := spansOf(text)
	return slices.ContainsFunc(spans, func(at span) bool { return at.name == key || hasKey(text[at.value:at.end], key) })
}
