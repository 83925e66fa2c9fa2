package audit

import (
	"errors"
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/ledger"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// Approve records that its caller approves a run's present commit, whatever the audit found.
func Approve(q queue.Queue, id, reason string, by task.Caller) (*task.Task, error) {
	reason = strings.TrimSpace(reason)
	if reason == "" {
		return nil, fault.Refuse(fault.Usage, "--reason is empty; say why the audit is overruled")
	}
	if t, err := q.Load(id); err != nil {
		return nil, err
	} else if err := by.Permit("approve", t); err != nil {
		return nil, err
	}
	t, err := q.TakeEdits(id)
	if err != nil || (t.Verdict() == task.Approved && !t.Held() && len(t.Run.LandChecks) == 0) {
		return t, err
	}

	// The approval is made under the record's lock, so that it is of the commit that is there.
	approval := new(task.Audit)
	approve := func(t *task.Task) error {
		if err := mayWithdraw(t, by); err != nil {
			return err
		}
		a := task.Audit{Verdict: task.Approved, Reason: reason, Subject: t.Subject(), Overruled: true, Agent: by}

		// What was overruled stays in sight.
		if t.Audit != nil && t.Audit.Subject == a.Subject {
			a.Checks = slices.Concat(t.Audit.Checks, t.Run.LandChecks)
			a.Flags = t.Audit.Flags
			a.Items = t.Audit.Items
			a.VoidAnswers = t.Audit.VoidAnswers
			a.CheckTimeout = t.Audit.CheckTimeout
		}
		*approval = *following(t.Audit, a)
		return finished(t)
	}
	t, err = q.ApplyAfter(id, approve, lifecycle.Overrule{Audit: approval})
	if queue.Stored(err) {
		err = errors.Join(err, ledger.Append(q.Home, verdictEntry(t)))
	}
	return t, err
}

// mayWithdraw keeps an agent's approval from taking back what a person has rejected.
func mayWithdraw(t *task.Task, by task.Caller) error {
	byPerson := func(r task.Rejection) bool { return r.Agent == task.Person && !r.Withdrawn }
	if !slices.ContainsFunc(t.Run.Rejections, byPerson) {
		return nil
	}
	return by.Permit("approve work that a person has rejected", nil)
}
