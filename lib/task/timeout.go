package task

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/jsonx"
)

const defaultCheckTimeout = jsonx.Duration(10 * time.Minute)

// CheckTimeout returns how long each check may run. The value of audit-run --check-timeout, or
// zero, is given as flag: it wins over the task's check_timeout, which wins over the project's.
func (t *Task) CheckTimeout(flag time.Duration) time.Duration {
	return cmp.Or(flag, t.ownCheckTimeout().D(), t.Project().CheckTimeout.D(), defaultCheckTimeout.D())
}

// ownCheckTimeout is zero when the task has no check_timeout that can be used.
func (t *Task) ownCheckTimeout() jsonx.Duration {
	var limit jsonx.Duration
	if err := json.Unmarshal(t.Field(checkTimeoutKey), &limit); err != nil {
		return 0
	}
	return limit
}

// CheckTimeoutNotice says why a limit that the task seems to set is not applied, or returns "".
func (t *Task) CheckTimeoutNotice() string {
	for _, field := range t.fields {
		if field.Name != checkTimeoutKey && looseSpelling(field.Name) == looseSpelling(checkTimeoutKey) {
			return fmt.Sprintf("the key %q is ignored; write it as %q", field.Name, checkTimeoutKey)
		}
	}
	written := t.Field(checkTimeoutKey).Clone()
	if written == nil || written.Kind() == 'n' || t.ownCheckTimeout() > 0 {
		return ""
	}
	_ = written.Compact() // It was parsed as JSON, and the notice is one line.
	return fmt.Sprintf(`check_timeout is ignored, because %.80s is not a positive duration; write it like "90s", "10m" or "1h30m"`, written)
}

// SameCheckTimeout reports whether two copies of a task have the same check_timeout.
func (t *Task) SameCheckTimeout(other *Task) bool {
	return bytes.Equal(t.Field(checkTimeoutKey), other.Field(checkTimeoutKey))
}

// TakeCheckTimeout gives a stored task the check_timeout with which it was spawned again. That
// is the person's latest word, so it also replaces the flag that the last audit stored.
func (t *Task) TakeCheckTimeout(respawned *Task) {
	t.take(respawned, checkTimeoutKey)
	if t.Audit != nil {
		t.Audit.CheckTimeout = 0
	}
}

// CheckTimeoutRaised reports whether the stored audit disapproved of a check that timed out, and
// a person has since allowed it longer, by the flag or by spawning the task again. That verdict
// says nothing of what the check would do in the longer time.
func (t *Task) CheckTimeoutRaised(flag time.Duration) bool {
	if t.Verdict() != Disapproved {
		return false
	}
	limit := t.CheckTimeout(cmp.Or(flag, t.Audit.CheckTimeout.D()))
	return slices.ContainsFunc(t.Audit.Checks, func(c Check) bool {
		return c.TimedOutAfter > 0 && c.TimedOutAfter.D() < limit
	})
}
