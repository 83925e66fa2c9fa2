package task

import (
	"fmt"
	"math"
	"strings"
	"time"

	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

// OverBudget begins the reason of work, or of an audit, that has ended on the run's budget.
const OverBudget = "over budget: "

// afterBudget is the Next of a run that has ended on its budget. The command raises that, and pipes the
// run into goOn.
func (t *Task) afterBudget(why, goOn string) *Next {
	raised, isSpent := t.raisedBudget(why)
	if !isSpent {
		return Needing(NeedBudgetRaised, "it had spent its budget, which has been raised since", "control status {} | "+goOn)
	}

	// The reason's own advice, which is for a task file, gives way to the command.
	why, _, _ = strings.Cut(why, "; ")
	budget, _ := jsonx.Marshal(raised) // A budget can always be encoded.
	command := fmt.Sprintf(`echo '{"budget":%s}' | control amend {} - | %s`, budget, goOn)
	return Needing(NeedBudget, why+"; the work so far is kept", command)
}

// raisedBudget returns the task's budget with twice what is spent as the cap that a reason names, and
// whether the present cap is still too low. Only the reason can tell which cap it is, since that may be
// the home's default.
func (t *Task) raisedBudget(why string) (raised home.Budget, isSpent bool) {
	raised = t.Budget
	used := t.Run.Usage
	switch {
	case strings.Contains(why, "time budget"):
		var active time.Duration
		for _, a := range t.Run.Attempts {
			active += a.Active.D()
		}
		raised.Time = jsonx.Duration(max(time.Minute, (2 * active).Round(time.Minute)))
		// An attempt's own clock can be a moment behind the one that ended it.
		return raised, t.Budget.Time.D() <= active+time.Second
	case strings.Contains(why, "tokens are spent"):
		raised.Tokens = 2 * used.Tokens()
		return raised, t.Budget.Tokens < used.Tokens()
	}
	raised.USD = math.Ceil(200*used.Dollars()) / 100
	return raised, t.Budget.USD < used.Dollars()
}
