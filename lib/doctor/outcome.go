package doctor

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/ask"
	"fleetkit/lib/ask/health"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
	"fleetkit/lib/view"
)

// Step is one thing that a member is asked to do.
type Step string

// The steps. A member that is only ever read-only gets Read in place of Write and Run.
const (
	Write  Step = "write"
	Run    Step = "run"
	Read   Step = "read"
	Resume Step = "resume"
)

// Trial is what a finding of Live holds besides its message.
type Trial struct {
	Harness     string            `json:"harness"`
	Model       string            `json:"model,omitzero"`
	Effort      string            `json:"effort,omitzero"`
	Permissions model.Permissions `json:"permissions,omitzero"`
	Account     string            `json:"account,omitzero"`
	Chains      []string          `json:"chains"`

	Worked      []Step         `json:"worked"`
	Failed      []Step         `json:"failed"`
	Class       task.Class     `json:"class,omitzero"` // of the failure that ended it
	ServedModel string         `json:"served_model,omitzero"`
	Usage       model.Usage    `json:"usage,omitzero"`
	Took        jsonx.Duration `json:"took,omitzero"`
}

// Unpriced reports whether the trial has cost something that is not known.
func (t *Trial) Unpriced() bool {
	answered := len(t.Worked)+len(t.Failed) > 0
	return t.Usage.USD == nil && (answered || t.Usage.Tokens() > 0)
}

var errNotHeadless = errors.New("it runs only in its own interface")

// outcome is what was seen of one member.
type outcome struct {
	member
	worked, failed []Step
	err            error    // what ended the trial early
	toolError      string   // from the last tool call that failed
	served         []string // the models that answered, where the harness tells
	usage          model.Usage
	took           time.Duration
	cooldown       *health.Cooldown
}

// finding judges the outcome.
func (o outcome) finding() Finding {
	trial := &Trial{
		Harness: o.Harness, Model: o.Model, Effort: o.Effort, Permissions: o.Permissions, Account: o.account(), Chains: o.chains,
		Worked: o.worked, Failed: o.failed, Usage: o.usage, Took: jsonx.Duration(o.took.Round(100 * time.Millisecond)),
	}
	trial.ServedModel, _ = o.answerer()
	if failure, ok := errors.AsType[ask.Failed](o.err); ok {
		trial.Class = failure.Class
	}
	status, trouble := o.judge()
	return Finding{Check: "live " + o.name(), Status: status, Message: view.Join("; ", trial.summary(), trouble), Trial: trial}
}

// summary says what worked, who answered and what that cost.
func (t *Trial) summary() string {
	var parts []string
	if len(t.Worked) > 0 {
		parts = append(parts, listSteps(t.Worked)+" worked")
	}
	switch {
	case t.ServedModel != "":
		parts = append(parts, t.ServedModel+" answered")
	case len(t.Worked) > 0:
		parts = append(parts, "model not reported")
	}
	if tokens := t.Usage.Tokens(); tokens > 0 {
		parts = append(parts, view.Figure(tokens)+" tokens")
	}
	if t.Unpriced() {
		parts = append(parts, "cost unknown")
	}
	return view.Join(" · ", append(parts, view.Cost(t.Usage))...)
}

func listSteps(steps []Step) string {
	words := make([]string, len(steps))
	for i, step := range steps {
		words[i] = string(step)
	}
	return strings.Join(words, ", ")
}

// answerer returns the model that answered. If any was not the one asked for, it is that one.
func (o outcome) answerer() (served string, asked bool) {
	for _, served = range o.served {
		if routing.Substituted(o.Member, served) {
			return served, false
		}
	}
	return served, true
}

// judge returns the gravest thing that is wrong, with its fix.
func (o outcome) judge() (Status, string) {
	_, asked := o.answerer()
	switch {
	case o.err != nil:
		return o.judgeError()
	case slices.Equal(o.failed, []Step{Resume}):
		return Problem, "resume failed: it did not remember the first turn; see that the CLI can save its sessions"
	case len(o.failed) > 0 && o.toolError != "":
		return Problem, fmt.Sprintf("%s failed: %s; see the CLI's permissions, and any confinement or wrap", listSteps(o.failed), o.toolError)
	case len(o.failed) > 0:
		return Problem, listSteps(o.failed) + " failed: it answered without doing that; see that the model can call tools, or choose another"
	case !asked:
		return Warning, "that is not the model that was asked for; see the provider's or the CLI's settings for a fallback or an alias"
	case o.cooldown != nil:
		return Warning, fmt.Sprintf("runs still avoid it after an earlier failure (%s); control health --clear lifts that", o.cooldown.Class)
	}
	return OK, ""
}

func (o outcome) judgeError() (Status, string) {
	held, isHeld := errors.AsType[ask.Held](o.err)
	failure, isFailure := errors.AsType[ask.Failed](o.err)
	switch {
	case isHeld:
		return Warning, "not tried in full: " + held.Why + "; control quota says when that ends"
	case errors.Is(o.err, errNotHeadless):
		return Warning, "not tried: " + o.err.Error() + "; try it with spawn --tmux"
	case errors.Is(o.err, errNoJob):
		return Warning, "not tried in full: " + o.err.Error() + "; see sinfo, or raise --timeout"
	case errors.Is(o.err, errTimeout):
		return Problem, o.err.Error() + "; raise --timeout if the model is that slow"
	case isFailure && failure.Killed:
		return Problem, "it was stopped: " + failure.Message + "; run " + o.agent.Command + " by hand to see what it does"
	case isFailure:
		return Problem, fmt.Sprintf("%s: %.300s; %s", failure.Class, failure.Message, o.fixFor(failure.Class))
	}
	return Problem, o.err.Error()
}

func (o outcome) fixFor(class task.Class) string {
	switch class {
	case task.Auth:
		return "log in to " + model.OnAccount(o.Harness, o.account()) + ", or mend its key"
	case task.Billing:
		return "add credit to the account"
	case task.ModelNotFound:
		return "name a model that the account has"
	case task.Quota, task.RateLimit:
		return "try again later"
	case task.Transient:
		return "see that the provider can be reached, and try again"
	}
	return "run " + o.agent.Command + " by hand to see more"
}
