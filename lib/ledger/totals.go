package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/task"
)

// Totals adds up a ledger, to be grouped in any way. Its zero value is ready for use.
type Totals struct {
	// Since leaves out earlier lines. They must be added all the same, since they say what a task is
	// and whose work a verdict is on.
	Since time.Time

	stories     []*story // They are kept in order, since a sum of dollars depends on that.
	tasks       map[string]*story
	served      map[modelName]string // the model that last answered for each one that was asked
	ruleNumbers map[string]int       // the latest for each rule's text
}

// who is the model that a line counts for.
type who struct {
	role, harness, account string
	asked, served          string // The first is empty for a harness's default.
	unanswered             bool   // The attempt failed at once, so what would have served is not known from its line.
}

// modelName is a model of a harness, as it was asked for.
type modelName struct{ harness, id string }

// story is what the lines so far say of one task.
type story struct {
	about  About
	shares []share

	worker   who  // It did the latest work.
	newRung  bool // A rung has begun, and has done no work yet.
	unjudged bool // The present rung's work has had no verdict.
}

// share is one model's part in a task.
type share struct {
	who
	Figures
}

// Add takes in the next line of the ledger.
func (ts *Totals) Add(e Entry) {
	if ts.tasks == nil {
		ts.tasks = map[string]*story{}
		ts.served = map[modelName]string{}
		ts.ruleNumbers = map[string]int{}
	}
	s := ts.tasks[e.Task]
	idIsReused := s != nil && e.Fresh && s.worker != (who{})
	if s == nil || idIsReused {
		s = &story{}
		ts.stories = append(ts.stories, s)
		ts.tasks[e.Task] = s
	}
	whose, figures := ts.read(s, e)
	if figures == nil || whose.harness == "" || e.At.Before(ts.Since) {
		return
	}
	if i := slices.IndexFunc(s.shares, func(old share) bool { return old.who == whose }); i >= 0 {
		s.shares[i].add(*figures)
	} else {
		s.shares = append(s.shares, share{whose, *figures})
	}
}

// read moves a story on by one line, and returns what that counts for, if anything.
func (ts *Totals) read(s *story, e Entry) (who, *Figures) {
	worker := cmp.Or(s.worker, who{role: e.Role, harness: e.Harness, asked: e.Model, served: e.Model})
	switch e.Kind {
	case Route:
		if e.Status == "" {
			s.about = e.About
			s.newRung = e.Rung > 0
			ts.ruleNumbers[e.RuleText] = e.Rule
		}
	case Attempt:
		answerer := ts.answerer(e)
		if e.Purpose.Works() {
			s.worker = answerer
			s.unjudged = s.unjudged || s.newRung
			s.newRung = false
		}
		return answerer, attempted(e)
	case Verdict:
		return worker, s.judge(e)
	case Rejection:
		return worker, &Figures{Rejected: 1}
	case Landing:
		return worker, &Figures{Landed: 1}
	case Revert:
		return worker, &Figures{Reverted: 1}
	}
	return who{}, nil
}

// answerer returns whose an attempt is, and remembers what has served under the name that was asked for.
func (ts *Totals) answerer(e Entry) who {
	if e.ServedModel != "" {
		ts.served[modelName{e.Harness, cmp.Or(e.ResolvedID, e.Model)}] = e.ServedModel
	}
	return who{
		role: e.Role, harness: e.Harness, account: e.Account, asked: e.Model, served: e.Served(),
		unanswered: e.ServedModel == "" && e.Failed() && e.Usage.Tokens() == 0,
	}
}

// judge counts a verdict if it is an audit's first on a task, or on a rung of its ladder.
func (s *story) judge(e Entry) *Figures {
	if e.Verdict == task.NoVerdict {
		return nil
	}
	first := e.Round == 1 || s.unjudged
	s.unjudged = false
	switch {
	case !first || e.overruled():
		return nil
	case e.Verdict == task.Approved:
		return &Figures{Audited: 1, ApprovedFirst: 1}
	}
	return &Figures{Audited: 1}
}

// Total is the figures of one group.
type Total struct {
	Group
	Rule int `json:"rule,omitzero"` // the number that Group.RuleText last had
	Figures
	Rates
}

// By lists the totals, the most expensive first.
func (ts *Totals) By(by Grouping) []*Total {
	totals := map[Group]*Total{}
	for _, s := range ts.stories {
		for group, figures := range ts.divide(s, by) {
			if totals[group] == nil {
				totals[group] = &Total{Group: group}
			}
			totals[group].add(figures.ofOneTask())
		}
	}
	for _, total := range totals {
		total.Rule = ts.ruleNumbers[total.RuleText]
		total.Rates = total.rates(by.namesModels())
	}
	return slices.SortedFunc(maps.Values(totals), func(a, b *Total) int {
		return cmp.Or(cmp.Compare(b.Usage.Dollars(), a.Usage.Dollars()), cmp.Compare(b.Tokens, a.Tokens), strings.Compare(a.sortKey(), b.sortKey()))
	})
}

// divide gives each group its part of a task's figures.
func (ts *Totals) divide(s *story, by Grouping) map[Group]*Figures {
	parts := map[Group]*Figures{}
	for _, share := range s.shares {
		// A failure to reach an alias or a default counts for the model that is known to stand behind it.
		if share.unanswered {
			share.served = cmp.Or(ts.served[modelName{share.harness, share.served}], share.served)
		}
		for _, group := range by.groups(share.who, s.about) {
			if parts[group] == nil {
				parts[group] = &Figures{}
			}
			parts[group].add(share.Figures)
		}
	}
	return parts
}
