package task

import (
	"errors"
	"slices"

	"fleetkit/lib/model"
)

// Extras are what a command line adds to each task, or fills in where the task says nothing.
type Extras struct {
	Checks, Protect, Copy, Labels []string

	Setup, Lane string
	Use         model.Chain
	Ladder      []model.Profile // Each is a rung.
}

// Extend gives a task the extras. It returns the keys for which the task's own, other value has won.
// Extending a task twice changes nothing more, so a record may be piped into the same command again.
func (t *Task) Extend(e Extras) (own []string, err error) {
	var checks Contract
	for _, command := range e.Checks {
		checks = append(checks, Clause{Run: command})
	}
	err = errors.Join(
		addItems(t, "done_when", t.DoneWhen, checks),
		addItems(t, "protect", t.Protect, e.Protect),
		addItems(t, "copy", t.Copy, e.Copy),
		t.AddLabels(e.Labels))

	if t.Lane == "" && e.Lane != "" {
		err = errors.Join(err, t.Set("lane", e.Lane))
	}

	switch {
	case e.Setup == "", e.Setup == t.Setup:
	case t.Has("setup"):
		own = append(own, "setup")
	default:
		err = errors.Join(err, t.Set("setup", e.Setup))
	}

	ladder := t.OwnLadder()
	key, models := "use", e.Use
	given := sameJSON(e.Use, t.Use)
	if len(e.Ladder) > 0 {
		key = LadderKey
		models = e.Ladder
		given = sameJSON(model.LadderOf(e.Ladder), ladder)
	}
	switch {
	case len(models) == 0, given:
	case len(t.Use) > 0, t.Rule > 0, ladder.IsSet():
		own = append(own, key)
	default:
		t.Route = nil // It was chosen without these models.
		err = errors.Join(err, t.Set(key, models))
	}
	return own, err
}

// addItems adds to a list of the task's those of the extra items that it lacks.
func addItems[Item comparable](t *Task, key string, list, extra []Item) error {
	longer := slices.Clone(list)
	for _, item := range extra {
		if !slices.Contains(longer, item) {
			longer = append(longer, item)
		}
	}
	if len(longer) == len(list) {
		return nil
	}
	return t.Set(key, longer)
}
