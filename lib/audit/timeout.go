package audit

import (
	"time"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

// StoreCheckTimeout puts the value of --check-timeout on an approval that was given without it,
// so that a landing whose checks timed out can be mended without another audit.
func StoreCheckTimeout(store runs.Store, t *task.Task, flag time.Duration) (*task.Task, error) {
	awaitsLanding := t.Verdict() == task.Approved && !t.IsLanded() && !t.Run.Removed
	if flag == 0 || !awaitsLanding || t.Audit.CheckTimeout.D() == flag {
		return t, nil
	}
	return store.Update(t.ID, func(t *task.Task) error {
		t.Audit.CheckTimeout = jsonx.Duration(flag)
		return nil
	})
}
