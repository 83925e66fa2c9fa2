package audit

import (
	"slices"

	"fleetkit/lib/git"
	"fleetkit/lib/task"
	"fleetkit/lib/workspace"
)

const outsideChange = "outside-change"

// outsideChanges flags work that has reached the user's checkout or branch with no landing.
func (e *examination) outsideChanges() (found []task.Flag, err error) {
	r := e.task.Run
	paths := slices.Clone(r.EditedOutside)
	escaped, err := workspace.Escaped(e.task)
	if escaped {
		paths = append(paths, git.Heads+r.Into)
	}
	for _, path := range paths {
		found = append(found, task.Flag{Kind: outsideChange, Path: path})
	}
	if len(paths) > 0 {
		e.notice("%s: %s has changed outside the run, in %s; look at that before you go on", e.task.ID, r.Repo, workspace.Some(paths))
	}
	return found, err
}
