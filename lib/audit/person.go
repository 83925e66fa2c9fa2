package audit

import (
	"errors"
	"os"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/ledger"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// notItsAgent keeps a run's own agents, which are told its id and home, from using a person's powers on it.
func notItsAgent(id string) error {
	if os.Getenv("FLEET_TASK") == id {
		return fault.Refuse(fault.OwnTask, "an agent cannot amend or approve its own task; end the turn with a Question: line, and a person will decide")
	}
	return nil
}

// Approve records that a person approves a run's present commit, whatever the audit found.
func Approve(q queue.Queue, id, reason string) (*task.Task, error) {
	if err := notItsAgent(id); err != nil {
		return nil, err
	}
	reason = strings.TrimSpace(reason)
	if reason == "" {
		return nil, fault.Refuse(fault.Usage, "--reason is empty; say why the audit is overruled")
	}
	t, err := q.Refresh(id)
	if err != nil || t.Verdict() == task.Approved {
		return t, err
	}

	// The approval is made under the record's lock, so that it is of the commit that is there.
	approval := new(task.Audit)
	approve := func(t *task.Task) error {
		a := task.Audit{Verdict: task.Approved, Reason: reason, Subject: t.Subject(), Overruled: true}

		// What was overruled stays in sight.
		if t.Verdict() != "" {
			a.Checks = t.Audit.Checks
			a.Flags = t.Audit.Flags
			a.Items = t.Audit.Items
			a.CheckTimeout = t.Audit.CheckTimeout
		}
		*approval = *following(t.Audit, a)
		return Ready(t)
	}
	t, err = q.ApplyAfter(id, approve, lifecycle.Overrule{Audit: approval})
	if queue.Stored(err) {
		err = errors.Join(err, ledger.Append(q.Home, verdictEntry(t)))
	}
	return t, err
}

// Amend replaces those of a task's brief, done_when and protect that are set in with. The new
// revision voids the verdict. The task keeps its identity, so the first pipeline still resumes it.
func Amend(q queue.Queue, id string, with task.Spec) (*task.Task, error) {
	if err := notItsAgent(id); err != nil {
		return nil, err
	}
	if with.Brief == "" && with.DoneWhen == nil && with.Protect == nil {
		return nil, fault.Refuse(fault.Usage, "there is nothing to amend; give --brief, --check, --claim, --protect or a task file")
	}
	amend := func(t *task.Task) (err error) {
		if t.IsLanded() {
			return fault.Refuse(fault.Landed, "has landed, so its terms can no longer change; spawn a new task")
		}
		revision, was := t.Revision(), task.Amendment{At: task.Now(), Brief: t.Brief, DoneWhen: t.DoneWhen, Protect: t.Protect}
		set := func(name string, value any, given bool) {
			if given && err == nil {
				err = t.Set(name, value)
			}
		}
		set("brief", with.Brief, with.Brief != "")
		set("done_when", with.DoneWhen, with.DoneWhen != nil)
		set("protect", with.Protect, with.Protect != nil)
		if err != nil {
			return err
		}
		if t.Revision() != revision {
			t.Run.Amendments = append(t.Run.Amendments, was)
		}
		return t.Validate()
	}
	t, err := q.ApplyAfter(id, amend, lifecycle.Revise{})
	if err != nil {
		return nil, err
	}
	return t, nil
}
