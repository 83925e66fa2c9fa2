package runs

import (
	"fmt"
	"os"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/git"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// The environment holds keys, so it has a file of its own. It is not JSON because its
// values need not be text.
const envHeader = "fleetkit environment 1\x00"

func (s Store) envPath(id string) string { return s.Dir(id, "env") }

// SaveEnv keeps this process's environment for a run's supervisors.
func (s Store) SaveEnv(id string) error {
	env := strings.Join(proc.Unmarked(git.Environ()), "\x00")
	return disk.Write(s.envPath(id), []byte(envHeader+env), disk.PrivateFile)
}

// Env returns the environment that was kept for a run.
func (s Store) Env(id string) ([]string, error) {
	data, err := os.ReadFile(s.envPath(id))
	env, ok := strings.CutPrefix(string(data), envHeader)
	if err != nil || !ok {
		return nil, fmt.Errorf("its saved environment in %s is unreadable; spawn --retry saves a new one", s.envPath(id))
	}
	return append(strings.FieldsFunc(env, func(r rune) bool { return r == 0 }), "FLEET_HOME="+s.Home.Dir), nil
}

// DropEnv deletes the environment that was kept for a run.
func (s Store) DropEnv(id string) error { return disk.Remove(s.envPath(id)) }

// keepEnv is SaveEnv for a run that has landed, and so has none, but has been given more to do.
func (s Store) keepEnv(t *task.Task) error {
	planDue := t.Run.Finishing() && !t.IsLanded()
	if !t.Run.State.Pending() && !planDue {
		return nil
	}
	if _, err := os.Stat(s.envPath(t.ID)); err == nil {
		return nil
	}
	return s.SaveEnv(t.ID)
}
