package quota

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// Policy is the settings that hold for every member of a chain.
type Policy struct {
	AvoidOverage bool
	Horizon      time.Duration // An account that would run dry sooner is a last resort. 0 is off.
}

// Hold keeps a member from being asked.
type Hold struct {
	Since, Until time.Time
	Known        bool // Until is the window's own reset.
	Why          string
	// Chosen says that the provider would answer, and a setting says not to ask.
	Chosen bool
	// Crowded says that it lasts only while other agents are at work on the account.
	Crowded bool
}

// Outlook is what an account's reading means for one member of a chain.
type Outlook struct {
	Figures  *model.Figures // nil when nothing is known
	Hold     *Hold
	Balanced bool // Its place depends on its priority.
	Paid     bool // It would be charged for overage.
	Short    bool // It would run dry within the horizon.
}

// Assess judges a member by the reading of the account that it would run on.
func Assess(r Reading, m model.Member, p Policy, now time.Time) Outlook {
	r = r.At(now)
	o := Outlook{Balanced: m.Balanced()}
	windows := bounding(r.Windows, m.Model, m.ResolvedID)
	for _, w := range windows {
		if w.Full() && !r.Overage {
			o.extendHold(w, false, "its %s window is used up", w.Name)
		}
	}
	if r.Overage && p.AvoidOverage {
		for _, w := range mayBound(r.Windows, m) {
			if w.Full() {
				o.extendHold(w, true, "its %s window is used up, and overage is to be avoided", w.Name)
			}
		}
	}
	o.keepFloor(r, m, 1)
	if o.Hold == nil && o.keepFloor(r, m, r.Agents+1) {
		o.Hold.Crowded, o.Hold.Known = true, false
	}
	if len(windows) == 0 {
		return o
	}
	o.Figures = &model.Figures{Windows: windows, Runway: jsonx.Duration(runway(windows, now).Round(time.Second))}
	if m.Floor.Applies() {
		o.Figures.Agents = r.Agents + 1
	}
	o.Paid = r.Overage && slices.ContainsFunc(windows, model.Window.Full)
	o.Short = o.Figures.Runway > 0 && o.Figures.Runway.D() < p.Horizon
	if o.Balanced {
		o.Figures.Priority = priority(windows, now)
	}
	return o
}

// extendHold keeps the member out until a window resets, unless it is out for longer already.
func (o *Outlook) extendHold(w model.Window, chosen bool, format string, args ...any) {
	if o.Hold == nil {
		o.Hold = &Hold{}
	}
	o.Hold.Chosen = o.Hold.Chosen || chosen
	if end(w).After(o.Hold.Until) {
		*o.Hold = Hold{Since: w.Read, Until: end(w), Known: !w.Resets.IsZero(), Why: fmt.Sprintf(format, args...), Chosen: o.Hold.Chosen}
	}
}

// keepFloor holds the member if its floor leaves too little for so many agents, and reports whether it did.
func (o *Outlook) keepFloor(r Reading, m model.Member, agents int) bool {
	low := AtFloor(r, m.Floor, m, agents)
	for _, w := range low {
		o.extendHold(w, true, "its %s window has %.4g%% left, and the floor is %.4g%%%s", w.Name, left(w), m.Floor.MinPercent, Reserved(w, agents))
	}
	return len(low) > 0
}

// Refusing returns the full window that explains why a member was refused, from what its harness
// said just before. Of several it is the last to reset. That reset may be unknown, or overdue.
func Refusing(said model.Quota, m model.Member) (refusing model.Window, found bool) {
	for _, w := range mayBound(said.Windows, m) {
		if w.Full() && (!found || w.Resets.After(refusing.Resets)) {
			refusing, found = w, true
		}
	}
	return refusing, found
}

// mayBound is bounding, but for a harness's own default, which could be any model.
func mayBound(windows []model.Window, m model.Member) []model.Window {
	if m.Model == "" && m.ResolvedID == "" {
		return windows
	}
	return bounding(windows, m.Model, m.ResolvedID)
}

func left(w model.Window) float64 { return max(0, 100-w.Used) }

// Demotion says why Order may have put a member behind later ones, if it may have.
func (o Outlook) Demotion() string {
	switch {
	case o.Short:
		return "it would run dry within task_horizon_minutes: " + o.String()
	case o.Balanced:
		return model.QuotaBalanced + " ranks it lower: " + o.String()
	}
	return ""
}

// String gives the figures.
func (o Outlook) String() string {
	if o.Figures == nil {
		return "its quota is unknown"
	}
	var parts []string
	for _, w := range o.Figures.Windows {
		part := fmt.Sprintf("%s %.4g%% used", w.Name, w.Used)
		if !w.Resets.IsZero() {
			part += " until " + w.Resets.Format(time.RFC3339)
		}
		parts = append(parts, part+Reserved(w, o.Figures.Agents))
	}
	if o.Figures.Runway > 0 {
		parts = append(parts, fmt.Sprintf("dry in %s at this pace", o.Figures.Runway))
	}
	if o.Figures.Priority != nil {
		parts = append(parts, fmt.Sprintf("priority %.2f", *o.Figures.Priority))
	}
	return strings.Join(parts, ", ")
}
