package supervise

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"fleetkit/lib/checkout"
	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// maxUnmeasured is how many iterations in a row may give no number.
const maxUnmeasured = 5

// reviewIteration measures the latest turn, keeps or undoes it, and asks for another. Before
// the first turn, it measures the base commit.
func (s *supervisor) reviewIteration(ctx context.Context, t *task.Task) (*task.Task, error) {
	state := t.Run.Loop
	if state != nil && state.Stopped != "" {
		// A turn that follows the loop, such as a rework, is not measured.
		return s.update(markReviewed)
	}

	value, failure, err := s.measure(ctx, t)
	if fault.Is(err, fault.Setup) && state != nil {
		// Setup worked on the base commit, so it is the turn that broke it.
		failure = err.Error()
	} else if err != nil {
		return nil, err
	}

	commit := cmp.Or(t.Run.Commit, t.Run.BaseCommit)
	if state == nil {
		state = &task.LoopState{Start: value, Best: value, BestCommit: commit}
	} else {
		state = stepLoop(t.Loop, *state, task.Iteration{Commit: commit, Value: value})
	}
	if commit != state.BestCommit {
		// The turn is undone before the record is written, so a crash in between costs one turn
		// and keeps nothing bad.
		if err := s.resetTo(t, state.BestCommit); err != nil {
			return nil, err
		}
	}
	return s.update(func(r *task.Run) {
		r.Loop = state
		r.Commit = state.BestCommit
		markReviewed(r)
		if state.Stopped == "" {
			r.Post(task.Message{Text: loopPrompt(t.Loop, state, failure)})
		}
	})
}

// measure runs the loop's measure, if it has one, on the run's commit. When the command fails
// there is no value, and failure tells the worker why.
func (s *supervisor) measure(ctx context.Context, t *task.Task) (value *float64, failure string, err error) {
	if t.Loop.Measure == "" {
		return nil, "", nil
	}
	err = s.inFreshCheckout(ctx, t, func(c checkout.Checkout) error {
		result, stdout, err := c.Measure(ctx, t.Loop.Measure, t.CheckTimeout(0))
		if result.TimedOutAfter > 0 {
			s.journal.Note("the measure was stopped after %s; %s", result.TimedOutAfter, checkout.RaiseLimit)
		}
		failure = checkout.Report([]task.Check{result})
		if failure == "" {
			value = lastNumber(stdout)
		}
		return err
	})
	return value, failure, err
}

// stepLoop adds an iteration to a loop, and decides whether it is kept and whether it is the last.
func stepLoop(loop *task.Loop, state task.LoopState, it task.Iteration) *task.LoopState {
	it.N = len(state.History) + 1
	it.Kept = it.Commit != state.BestCommit && improves(loop, it.Value, state.Best)
	state.History = append(state.History, it)
	if it.Kept {
		state.Best = it.Value
		state.BestCommit = it.Commit
	}

	unmeasured, unimproved := sinceLastKept(loop, state.History)
	switch turns, plateau := loop.Limits(); {
	case unmeasured >= maxUnmeasured:
		state.Stopped = "no-number"
	case unimproved >= plateau:
		state.Stopped = "plateau"
	case it.N >= turns:
		state.Stopped = "max"
	}
	return &state
}

// improves reports whether a value beats the best so far. Without a measure, any change does.
func improves(loop *task.Loop, value, best *float64) bool {
	switch {
	case loop.Measure == "":
		return true
	case value == nil:
		return false
	case best == nil:
		return true
	case loop.Direction == task.Min:
		return *value < *best
	}
	return *value > *best
}

// sinceLastKept counts the iterations after the last one that was kept: those in a row at the
// end that gave no number, and all that were judged and were no better.
func sinceLastKept(loop *task.Loop, history []task.Iteration) (unmeasured, unimproved int) {
	for _, it := range slices.Backward(history) {
		if it.Kept {
			break
		}
		if it.Value != nil || loop.Measure == "" {
			unimproved++
		} else if unimproved == 0 {
			unmeasured++
		}
	}
	return unmeasured, unimproved
}

// endLoop stops a loop in mid-turn, at its best commit.
func (s *supervisor) endLoop(t *task.Task, why string) (*task.Task, error) {
	if t.Loop.Measure != "" {
		if err := s.resetTo(t, t.Run.Loop.BestCommit); err != nil {
			return nil, err
		}
		t.Run.Commit = t.Run.Loop.BestCommit
	}
	return s.update(func(r *task.Run) {
		r.Loop.Stopped = why
		r.Commit = t.Run.Commit

		// The turn that was cut short counts as ended, so that its prompt is not given again.
		r.Turns++
		r.Delivered = len(r.Messages)
		r.Answered = len(r.Messages)
	})
}

func overBudget(err error) bool { return fault.Is(err, fault.Budget) }

func loopPrompt(loop *task.Loop, state *task.LoopState, failure string) string {
	var p page
	p.add("# Iteration %d", len(state.History)+1)
	if loop.Measure == "" {
		p.add("Do the next piece of the task, then end your answer. If nothing is left to do, change nothing.")
		return p.String()
	}
	if n := len(state.History); n > 0 && state.History[n-1].Kept {
		p.add("Your last change measured %s and was kept.", number(state.History[n-1].Value))
	} else if n > 0 {
		p.add("Your last change measured %s and was undone. Try something else.", number(state.History[n-1].Value))
	}
	p.section("Why there was no number", failure)
	better := "higher"
	if loop.Direction == task.Min {
		better = "lower"
	}
	p.add("The best so far is %s, and %s is better. It is measured by this command: %s", number(state.Best), better, loop.Measure)
	p.add("Make one change that should beat it, then end your answer. A change that does not is undone.")
	return p.String()
}

func number(v *float64) string {
	if v == nil {
		return "no number"
	}
	return strconv.FormatFloat(*v, 'f', -1, 64)
}

// numbers matches digits that do not continue a word, so that "p95: 12ms" has only one.
var numbers = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\w.,])([-+]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][-+]?\d+)?)`)
})

// lastNumber reads the last number on the last line. A comma may only group thousands.
func lastNumber(output string) *float64 {
	lastLine := output[strings.LastIndexByte(output, '\n')+1:]
	matches := numbers().FindAllStringSubmatch(lastLine, -1)
	if len(matches) == 0 {
		return nil
	}
	text := matches[len(matches)-1][1]
	if !commasGroupThousands(text) {
		return nil
	}
	v, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	if err != nil {
		return nil
	}
	return &v
}

func commasGroupThousands(number string) bool {
	whole, fraction, _ := strings.Cut(number, ".")
	for _, group := range strings.Split(whole, ",")[1:] {
		if len(group) != 3 {
			return false
		}
	}
	return !strings.Contains(fraction, ",")
}
