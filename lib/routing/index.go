package routing

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// Index is config/model-index.json. The zero value is a home without one.
type Index struct {
	Version   int                         `json:"version"`
	Roles     map[string]map[string]Entry `json:"roles"` // by role, then by harness
	Retired   []string                    `json:"retired"`
	Forbidden []string                    `json:"forbidden"`
	Unlisted  []string                    `json:"unlisted"`
	Models    map[string]harness.Model    `json:"models"`
}

// Entry is what a role means on one harness.
type Entry struct {
	Model   string `json:"model"`
	StandIn string `json:"stand_in,omitzero"`
}

// UnmarshalJSONFrom refuses any other key.
func (e *Entry) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	type plain Entry
	return json.UnmarshalDecode(dec, (*plain)(e), jsonx.Strict)
}

// anyCase is how the pair is decoded. Unknown keys are ignored there, so without it a
// "Retired" list would be passed over in silence.
var anyCase = json.MatchCaseInsensitiveNames(true)

// ParseIndex reads and validates an index. Nil data is an absent file.
func ParseIndex(path string, data []byte) (*Index, error) {
	if data == nil {
		return &Index{}, nil
	}
	x := &Index{Version: 1}
	if err := jsonx.Decode(path, data, x, anyCase); err != nil {
		return nil, err
	}
	if err := x.validate(); err != nil {
		return nil, fault.Refuse(fault.BadConfig, "%s: %w", path, err)
	}
	return x, nil
}

func (x *Index) validate() error {
	if x.Version != 1 {
		return fmt.Errorf("version is %d, but this release reads version 1 only; upgrade fleetkit", x.Version)
	}
	if x.Roles == nil {
		return errors.New(`there is no "roles" object; add one, even if it is empty`)
	}
	faults := []error{
		CheckName("roles", slices.Sorted(maps.Keys(x.Roles))...),
		CheckName("retired", x.Retired...), CheckName("forbidden", x.Forbidden...), CheckName("unlisted", x.Unlisted...),
	}
	seen := map[[2]string]bool{}
	for _, m := range x.Members() {
		at := "roles." + m.Role + "." + m.Harness
		entry := [2]string{m.Role, strings.ToLower(m.Harness)}
		switch {
		case m.Model == "":
			faults = append(faults, fmt.Errorf(`%s has no "model"; give it one`, at))
		case strings.HasPrefix(m.Model, "-"):
			faults = append(faults, fmt.Errorf("%s: %.80q would be read as a flag; remove the dash", at, m.Model))
		case seen[entry] && !m.StandIn:
			faults = append(faults, fmt.Errorf("%s: the harness is there twice, in different letter case; keep one", at))
		default:
			faults = append(faults, CheckName(at, m.Harness, m.Model))
		}
		seen[entry] = true
	}
	return errors.Join(faults...)
}

// CheckName refuses a role's name or an id that is not one plain word.
func CheckName(where string, names ...string) error {
	for _, name := range names {
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
			return fault.Refuse(fault.BadName, "%s: %.80q must be one word, with no spaces or control characters", where, name)
		}
	}
	return nil
}

// Entry returns a role's entry for a harness.
func (x *Index) Entry(role, harness string) (Entry, bool) {
	for name, e := range x.Roles[role] {
		if strings.EqualFold(name, harness) {
			return e, true
		}
	}
	return Entry{}, false
}

// Lookup returns the id that a role, or its stand-in, has on a harness.
func (x *Index) Lookup(role, harness string, standIn bool) (string, error) {
	e, ok := x.Entry(role, harness)
	switch {
	case !ok:
		if err := x.knows(role); err != nil {
			return "", err
		}
		return "", fault.Refuse(fault.NoEntry, "role %q has no model for %s; add one with: model-index set %s %s ID", role, harness, role, harness)
	case !standIn:
		return e.Model, nil
	case e.StandIn == "":
		return "", fault.Refuse(fault.NoStandIn, "role %q has no stand-in for %s; add one with: model-index set %s %s ID --stand-in", role, harness, role, harness)
	}
	return e.StandIn, nil
}

func (x *Index) knows(role string) error {
	if _, ok := x.Roles[role]; ok {
		return nil
	}
	if len(x.Roles) == 0 {
		return fault.Refuse(fault.UnknownRole, "unknown role %q: this home has no roles in %s; add it with: model-index set %s HARNESS ID", role, IndexFile, role)
	}
	nearest := fault.Nearest(role, slices.Collect(maps.Keys(x.Roles)), 1)[0]
	return fault.Refuse(fault.UnknownRole, "unknown role %q; the nearest one in %s is %q", role, IndexFile, nearest)
}

// Members lists every model and stand-in of the index, by role and then by harness.
func (x *Index) Members() []model.Member {
	var all []model.Member
	for _, role := range slices.Sorted(maps.Keys(x.Roles)) {
		for _, name := range slices.Sorted(maps.Keys(x.Roles[role])) {
			e := x.Roles[role][name]
			all = append(all, model.Member{Harness: name, Role: role, Model: e.Model})
			if e.StandIn != "" {
				all = append(all, model.Member{Harness: name, Role: role, Model: e.StandIn, StandIn: true})
			}
		}
	}
	return all
}

// RoleOf returns the first role that has id as its model or stand-in on a harness, if any.
func (x *Index) RoleOf(harness, id string) string {
	for _, m := range x.Members() {
		if m.Model == id && strings.EqualFold(m.Harness, harness) {
			return m.Role
		}
	}
	return ""
}

// Select returns the member that a selector names on a harness, unless it is vetoed. It asks no catalog.
func (x *Index) Select(harness, selector string) (model.Member, error) {
	p := Select(harness, selector)
	if err := p.Validate(); err != nil {
		return model.Member{}, fault.Refuse(fault.BadProfile, "selector %q: %w", selector, err)
	}
	m, err := x.Member(p)
	m.Model = cmp.Or(m.Model, selector) // "inherit" is passed on as it came
	return m, cmp.Or(CheckName("the selector", selector), err, x.Veto(m))
}
