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
	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// maxBlank is how many results in a row may have no number.
const maxBlank = 5

// reviewIteration measures the latest turn, keeps or undoes it, and asks for another.
func (s *supervisor) reviewIteration(ctx context.Context, t *task.Task) (*task.Task, error) {
	loop, state := t.Loop, t.Run.Loop
	if state != nil && state.Stopped != "" { // what follows the loop, such as rework, is not measured
		return s.update(func(r *task.Run) { r.Reviewed = r.Turns + 1 })
	}
	it := task.Iteration{Commit: cmp.Or(t.Run.Commit, t.Run.BaseCommit)}
	var trouble string
	if loop.Measure != "" {
		err := s.inFreshCheckout(ctx, t, func(c checkout.Checkout) error {
			result, stdout, err := c.Measure(ctx, loop.Measure, t.CheckTimeout(0))
			if result.TimedOutAfter > 0 {
				s.journal.Note("the measure was stopped after %s; %s", result.TimedOutAfter, checkout.RaiseLimit)
			}
			if trouble = checkout.Report([]task.Check{result}); trouble == "" {
				it.Value = lastNumber(stdout)
			}
			return err
		})
		if fault.Is(err, fault.Setup) && state != nil { // the turn broke it
			trouble = err.Error()
		} else if err != nil {
			return nil, err
		}
	}
	if state == nil {
		state = &task.LoopState{Start: it.Value, Best: it.Value, BestCommit: it.Commit}
	} else if state = stepLoop(loop, *state, it); it.Commit != state.BestCommit {
		// Before the record is written: a crash in between costs one turn and keeps nothing bad.
		if err := git.At(t.Run.Worktree).Reset(state.BestCommit); err != nil {
			return nil, err
		}
	}
	return s.update(func(r *task.Run) {
		if r.Loop, r.Commit, r.Reviewed = state, state.BestCommit, r.Turns+1; state.Stopped == "" {
			r.Post(task.Message{Text: loopPrompt(loop, state, trouble)})
		}
	})
}

// stepLoop adds an iteration to a loop, and decides whether it is kept and whether it is the last.
func stepLoop(loop *task.Loop, state task.LoopState, it task.Iteration) *task.LoopState {
	it.N, it.Kept = len(state.History)+1, it.Commit != state.BestCommit
	if loop.Measure != "" {
		it.Kept = it.Kept && it.Value != nil && (state.Best == nil ||
			loop.Direction == task.Min && *it.Value < *state.Best || loop.Direction == task.Max && *it.Value > *state.Best)
	}
	if state.History = append(state.History, it); it.Kept {
		state.Best, state.BestCommit = it.Value, it.Commit
	}
	blank, flat := 0, 0
	for _, past := range slices.Backward(state.History) {
		if past.Kept {
			break
		} else if past.Value != nil || loop.Measure == "" {
			flat++
		} else if flat == 0 {
			blank++
		}
	}
	switch turns, plateau := loop.Limits(); {
	case blank >= maxBlank:
		state.Stopped = "no-number"
	case flat >= plateau:
		state.Stopped = "plateau"
	case it.N >= turns:
		state.Stopped = "max"
	}
	return &state
}

// endLoop stops a loop in mid-turn, at its best commit.
func (s *supervisor) endLoop(t *task.Task, why string) (*task.Task, error) {
	if t.Loop.Measure != "" {
		if err := git.At(t.Run.Worktree).Reset(t.Run.Loop.BestCommit); err != nil {
			return nil, err
		}
		t.Run.Commit = t.Run.Loop.BestCommit
	}
	return s.update(func(r *task.Run) {
		r.Loop.Stopped, r.Commit = why, t.Run.Commit
		r.Turns, r.Delivered, r.Answered = r.Turns+1, len(r.Messages), len(r.Messages)
	})
}

func overBudget(err error) bool { return fault.Is(err, fault.Budget) }

func loopPrompt(loop *task.Loop, state *task.LoopState, trouble string) string {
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
	p.section("Why there was no number", trouble)
	p.add("The best so far is %s, and %s is better. It is measured by this command: %s", number(state.Best),
		map[task.Direction]string{task.Min: "lower", task.Max: "higher"}[loop.Direction], loop.Measure)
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
	matches := numbers().FindAllStringSubmatch(output[strings.LastIndexByte(output, '\n')+1:], -1)
	if len(matches) == 0 {
		return nil
	}
	text := matches[len(matches)-1][1]
	whole, fraction, _ := strings.Cut(text, ".")
	if strings.Contains(fraction, ",") || slices.ContainsFunc(strings.Split(whole, ",")[1:], func(group string) bool { return len(group) != 3 }) {
		return nil
	}
	v, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	if err != nil {
		return nil
	}
	return &v
}
