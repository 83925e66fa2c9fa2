package runs

import (
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// Copy stores another home's record as it stands, but with no processes. It is not queued.
func (s Store) Copy(t *task.Task) error {
	t.Run.Supervised, t.Run.Family, t.Run.Finish = false, proc.Family{}, nil
	return s.write(t)
}
