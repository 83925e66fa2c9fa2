package routing

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/fault"
	"fleetkit/lib/jq"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// Dispatch is config/crew-dispatch.json.
type Dispatch struct {
	Rules          []Rule                     `json:"rules"`
	Default        model.Chain                `json:"default"`
	Ladder         model.Ladder               `json:"ladder"` // in place of Default, for tasks that have a check
	Tiers          map[model.Tier]model.Chain `json:"tiers"`
	Judge          model.Chain                `json:"judge"`
	Auditor        model.Chain                `json:"auditor"`
	Designer       model.Chain                `json:"designer"`
	Failback       Failback                   `json:"failback"`
	ProbeMinutes   float64                    `json:"probe_minutes"`
	HorizonMinutes model.Word                 `json:"task_horizon_minutes"`

	Predicates *jq.Switch `json:"-"` // every rule's If, compiled; nil when none has one
}

// Rule gives a chain to the tasks that it fits.
type Rule struct {
	When          string         `json:"when"` // prose, for the judge
	If            string         `json:"if"`   // jq, which decides without the judge
	Use           model.Chain    `json:"use"`
	Ladder        model.Ladder   `json:"ladder"` // in place of Use
	Why           string         `json:"why"`
	Approval      jsontext.Value `json:"approval"`
	MinConfidence *float64       `json:"min_confidence"`
	model.Steering
}

// DefaultConfidence is the confidence that the judge needs where a rule sets none.
const DefaultConfidence = 0.6

// Confidence returns the confidence that the judge needs to choose the rule.
func (r Rule) Confidence() float64 {
	if r.MinConfidence == nil {
		return DefaultConfidence
	}
	return *r.MinConfidence
}

// Text says which tasks the rule is for.
func (r Rule) Text() string { return cmp.Or(r.If, r.When) }

// NeedsApproval reports whether a person must agree before a task runs under the rule.
func (r Rule) NeedsApproval() bool {
	return !slices.Contains([]string{"", "null", "false", `""`}, string(r.Approval))
}

// Failback says whether a run returns to its primary once that works again.
type Failback string

// The policies.
const (
	Auto   Failback = "auto"
	Sticky Failback = "sticky"
)

// UnmarshalText accepts the two policies.
func (f *Failback) UnmarshalText(text []byte) error { return jsonx.OneOf(f, text, Auto, Sticky) }

// ParseDispatch reads and validates a dispatch file. Nil data is an absent file.
func ParseDispatch(path string, data []byte) (*Dispatch, error) {
	d := &Dispatch{Failback: Auto, ProbeMinutes: 15}
	if data == nil {
		return d, nil
	}
	into := d
	if err := jsonx.Decode(path, data, &into, anyCase); err != nil {
		return nil, err
	}
	if into == nil {
		return nil, fault.Refuse(fault.BadValue, "%s must hold an object, not null", path)
	}
	if err := d.prepare(); err != nil {
		return nil, fault.Refuse(fault.BadConfig, "%s: %w", path, err)
	}
	return d, nil
}

func (d *Dispatch) prepare() error {
	var faults []error
	if d.ProbeMinutes <= 0 {
		faults = append(faults, errors.New("probe_minutes must be more than 0"))
	}
	if err := d.Ladder.Validate(); err != nil {
		faults = append(faults, fmt.Errorf("ladder: %w", err))
	}
	predicates := make([]*jq.Query, len(d.Rules))
	for i, r := range d.Rules {
		r.steerProfiles()
		err := r.validate()
		if err == nil && r.If != "" {
			predicates[i], err = jq.Compile(r.If)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("rule %d: %w", i+1, err))
		}
	}
	if slices.ContainsFunc(d.Rules, func(r Rule) bool { return r.If != "" }) {
		var err error
		d.Predicates, err = jq.NewSwitch(predicates)
		faults = append(faults, err)
	}
	for _, c := range d.plainChains() {
		if err := model.ValidateChain(c.Chain); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", c.Name, err))
		}
	}
	return errors.Join(faults...)
}

func (r Rule) validate() error {
	switch {
	case strings.TrimSpace(r.When+r.If) == "":
		return errors.New(`there is no "when" or "if"; say which tasks the rule is for`)
	case len(r.Use) == 0 && !r.Ladder.IsSet():
		return errors.New(`there is no "use"; give the rule a profile, or a "ladder"`)
	case r.Confidence() < 0 || r.Confidence() > 1:
		return fmt.Errorf("min_confidence is %v; make it a number from 0 to 1", r.Confidence())
	}
	if err := r.Ladder.Validate(); err != nil {
		return fmt.Errorf("ladder: %w", err)
	}
	return nil
}

// NamedChain is a chain and its place in the dispatch file.
type NamedChain struct {
	Name  string
	Chain model.Chain
}

// Chains lists every chain of the file, set or not, and every rung of its ladders.
func (d *Dispatch) Chains() []NamedChain {
	all := d.plainChains()
	addRungs := func(owner string, l model.Ladder) {
		for i, rung := range l.Rungs {
			all = append(all, NamedChain{fmt.Sprintf("%s, rung %d", owner, i+1), rung})
		}
	}
	for i, r := range d.Rules {
		addRungs("rule "+strconv.Itoa(i+1), r.Ladder)
	}
	addRungs("ladder", d.Ladder)
	return all
}

func (d *Dispatch) plainChains() []NamedChain {
	var all []NamedChain
	for i, r := range d.Rules {
		all = append(all, NamedChain{"rule " + strconv.Itoa(i+1), r.Use})
	}
	for _, tier := range model.Tiers {
		all = append(all, NamedChain{"tier " + string(tier), d.Tiers[tier]})
	}
	return append(all, NamedChain{"default", d.Default}, NamedChain{"judge", d.Judge},
		NamedChain{"auditor", d.Auditor}, NamedChain{"designer", d.Designer})
}

// Isolated reports whether the chain's members load nothing from the directory in which they are asked.
func (c NamedChain) Isolated() bool { return c.Name == "judge" || c.Name == "auditor" }

// OnlyReads reports whether the chain's members are read-only, whatever their profiles say.
func (c NamedChain) OnlyReads() bool { return c.Isolated() || c.Name == "designer" }

// Profiles lists the profiles of a chain that are enabled, each followed by its Then.
func (c NamedChain) Profiles() []model.Profile {
	var all []model.Profile
	for _, p := range c.Chain {
		if p.Disabled() {
			continue
		}
		strong := p
		strong.Then = nil
		all = append(all, strong)
		if p.Then != nil {
			all = append(all, p.Target())
		}
	}
	return all
}
