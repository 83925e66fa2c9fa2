package escalation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// Submission is a task that has got no run, with all that spawn needs to be given it again.
type Submission struct {
	Task *task.Task `json:"task"`
	At   task.Time  `json:"at"`

	// Dir and Flags are where and how spawn was asked to start it.
	Dir   string   `json:"dir"`
	Flags []string `json:"flags"`

	// Awaits is the escalated task that a dependent one needs, directly or through others.
	Awaits string `json:"awaits,omitzero"`
}

func newSubmission(t *task.Task, flags []string) (Submission, error) {
	dir, err := os.Getwd()
	s := Submission{Task: t.Submitted(), At: task.Now(), Dir: dir, Flags: flags}
	s.Task.Route = t.Route
	return s, err
}

// spawn gives tasks to spawn, in the submission's directory and with its flags. It returns what spawn
// wrote, which has reported any errors in those itself.
func (s *Submission) spawn(ctx context.Context, h *home.Home, tasks []*task.Task, flags ...string) ([]*task.Task, error) {
	program, err := proc.Sibling("spawn")
	if err != nil {
		return nil, err
	}
	var input bytes.Buffer
	for _, t := range tasks {
		line, err := jsonx.Marshal(t)
		if err != nil {
			return nil, err
		}
		input.Write(append(line, '\n'))
	}
	cmd := exec.CommandContext(ctx, program, slices.Concat(s.Flags, flags, []string{"--home", h.Dir})...)
	cmd.Dir = s.Dir
	cmd.Stdin = &input
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if len(output) == 0 {
		return nil, fmt.Errorf("cannot spawn %s in %s, where it was submitted: %w; spawn the task again", s.Task.ID, s.Dir, err)
	}
	var spawned []*task.Task
	for line := range bytes.Lines(output) {
		t, err := task.Parse(jsonx.Item{At: jsonx.Start("spawn"), Text: line})
		if err != nil {
			return spawned, err
		}
		spawned = append(spawned, t)
	}
	return spawned, nil
}

// folder is a directory of the home's state, with a file for each submission.
type folder string

const (
	escalated  folder = "escalated"
	dependents folder = "escalated/dependents"
)

func (f folder) path(h *home.Home, id string) string { return h.State(string(f), id+".json") }

// storable is false for a task that has a run, here or on a lane.
func storable(h *home.Home, id string) bool { return task.CheckID(id) == nil && !remote.Taken(h, id) }

func (f folder) write(h *home.Home, s Submission) error {
	data, err := jsonx.Marshal(s)
	if err != nil {
		return err
	}
	return disk.Write(f.path(h, s.Task.ID), append(data, '\n'), disk.PrivateFile)
}

// read returns nil if there is no such submission, or if its id has got a run.
func (f folder) read(h *home.Home, id string) (*Submission, error) {
	if task.CheckID(id) != nil {
		return nil, nil
	}
	data, err := os.ReadFile(f.path(h, id))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case remote.Taken(h, id):
		return nil, nil
	}
	var s Submission
	err = json.Unmarshal(data, &s)
	if err != nil || s.Task == nil || (f == escalated && s.Task.Route == nil) {
		return nil, fault.Fail(fault.CorruptRecord, "%s is damaged; delete it, and spawn the task again", f.path(h, id))
	}
	return &s, nil
}

// all returns those that can be read, in the order of their ids, and what is wrong with the others.
func (f folder) all(h *home.Home) (all []*Submission, _ error) {
	names, err := disk.Names(h.State(string(f)))
	for _, name := range names {
		id, ok := strings.CutSuffix(name, ".json")
		if !ok {
			continue
		}
		s, damage := f.read(h, id)
		err = errors.Join(err, damage)
		if s != nil {
			all = append(all, s)
		}
	}
	return all, err
}

// remove looks first, since nearly every task that comes here has no file, and a removal is synced.
func (f folder) remove(h *home.Home, id string) error {
	if _, err := os.Lstat(f.path(h, id)); err != nil || task.CheckID(id) != nil {
		return nil
	}
	return disk.Remove(f.path(h, id))
}
