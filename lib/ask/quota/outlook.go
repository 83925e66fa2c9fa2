package quota

import (
	"cmp"
	"fmt"
	"math"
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
	Until time.Time
	Why   string
	// Chosen says that the provider would answer, and a setting says not to ask.
	Chosen bool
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
	for _, w := range AtFloor(r, m.Floor, m) {
		o.extendHold(w, true, "its %s window has %.4g%% left, and the floor is %.4g%%", w.Name, left(w), m.Floor.MinPercent)
	}
	if len(windows) == 0 {
		return o
	}
	o.Figures = &model.Figures{Windows: windows, Runway: jsonx.Duration(runway(windows, now).Round(time.Second))}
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
		o.Hold.Until, o.Hold.Why = end(w), fmt.Sprintf(format, args...)
	}
}

// AtFloor returns the windows in a floor's scope that have nothing above it left to spend.
func AtFloor(r Reading, floor model.Floor, m model.Member) []model.Window {
	drawnOn := []string{r.Harness, r.Provider, string(m.Provider)}
	forAnother := floor.Provider != "" && !slices.ContainsFunc(drawnOn, floor.Provider.Is)
	if !floor.Applies() || forAnother {
		return nil
	}
	windows := mayBound(r.Windows, m)
	if floor.Scope != "" {
		windows = bounding(r.Windows, floor.Model())
	}
	return slices.DeleteFunc(slices.Clone(windows), func(w model.Window) bool { return left(w) > floor.MinPercent })
}

// Refusing returns the full window that explains why a member was refused, from what its harness
// said just before. Of several it is the last to reset.
func Refusing(said model.Quota, m model.Member, now time.Time) (refusing model.Window, found bool) {
	for _, w := range mayBound(said.Windows, m) {
		if w.Full() && w.Resets.After(now) && w.Resets.After(refusing.Resets) {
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

// elapsed returns the share of a window's length that has passed, from 0 to 1.
func elapsed(w model.Window, now time.Time) (share float64, known bool) {
	switch {
	case w.Length <= 0:
		return 0, false
	case w.Resets.IsZero(): // A window begins at its first use.
		return 0, w.Used == 0
	}
	return min(1, max(0, 1-float64(w.Resets.Sub(now))/float64(w.Length))), true
}

// runway returns how long the windows last at their average pace, or 0 if they last until they reset.
func runway(windows []model.Window, now time.Time) (shortest time.Duration) {
	const tooEarly = 0.1 // Before this share of a window has passed, its pace says little.
	for _, w := range windows {
		passed, known := elapsed(w, now)
		if !known || passed < tooEarly || w.Used <= 100*passed {
			continue
		}
		lasts := max(time.Second, time.Duration(left(w)/w.Used*passed*float64(w.Length)))
		if shortest == 0 || lasts < shortest {
			shortest = lasts
		}
	}
	return shortest
}

// priority is high when much would expire unused. A model with windows of its own takes the
// lower of its figure and the whole account's.
func priority(windows []model.Window, now time.Time) *float64 {
	lowest, known := meanGap(windows, now)
	if !known {
		return nil
	}
	if account, known := meanGap(bounding(windows), now); known {
		lowest = min(lowest, account)
	}
	return new(math.Round(lowest*100) / 100)
}

// meanGap sets the pace that would just use a window up against the pace so far, where 1 is an
// even pace. It averages the differences, weighted by the windows' lengths.
func meanGap(windows []model.Window, now time.Time) (mean float64, known bool) {
	const least, bound = 0.001, 100.0 // They keep the two ends of a window from dividing by zero.
	var sum, weights float64
	for _, w := range windows {
		passed, known := elapsed(w, now)
		if !known {
			continue
		}
		affordable := left(w) / 100 / max(least, 1-passed)
		soFar := w.Used / 100 / max(least, passed)
		sum += (affordable - soFar) * float64(w.Length)
		weights += float64(w.Length)
	}
	if weights == 0 {
		return 0, false
	}
	return min(bound, max(-bound, sum/weights)), true
}

// rank is the priority, of which an unknown one is the lowest.
func (o Outlook) rank() float64 {
	if o.Figures == nil || o.Figures.Priority == nil {
		return math.Inf(-1)
	}
	return *o.Figures.Priority
}

// Order returns the indices of a chain's members, best first. The balanced ones share their
// places out by priority, and then those that are short go last. Nothing else moves.
func Order(chain []Outlook) []int {
	var balanced []int
	for i, o := range chain {
		if o.Balanced {
			balanced = append(balanced, i)
		}
	}
	slices.SortStableFunc(balanced, func(a, b int) int { return cmp.Compare(chain[b].rank(), chain[a].rank()) })
	var lasting, short []int
	for i := range chain {
		if chain[i].Balanced {
			i, balanced = balanced[0], balanced[1:]
		}
		if chain[i].Short {
			short = append(short, i)
		} else {
			lasting = append(lasting, i)
		}
	}
	return append(lasting, short...)
}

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
		parts = append(parts, part)
	}
	if o.Figures.Runway > 0 {
		parts = append(parts, fmt.Sprintf("dry in %s at this pace", o.Figures.Runway))
	}
	if o.Figures.Priority != nil {
		parts = append(parts, fmt.Sprintf("priority %.2f", *o.Figures.Priority))
	}
	return strings.Join(parts, ", ")
}
