package launch

import (
	"context"
	"strings"

	"fleetkit/lib/steer"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// update takes an edited task, and today's project file, into its run.
func (l *Launcher) update(ctx context.Context, piped, stored *task.Task) (*task.Task, error) {
	if err := l.Caller().Permit("update", stored); err != nil {
		return nil, err
	}
	project, err := l.readProject(stored)
	if err != nil {
		return nil, err
	}
	planned := piped.Submitted()
	planned.Run = &task.Run{Repo: stored.Run.Repo, Into: stored.Run.Into, Project: project}
	if err := l.checkPlan(planned); err != nil {
		return nil, err
	}
	if err := l.confineStored(stored, project); err != nil {
		return nil, err
	}
	editor := steer.Editor{Caller: l.Caller(), Store: l.Store, Router: l.Router, Copies: &l.copies, Notice: l.Notice, DryRun: l.DryRun}
	t, err := editor.Update(ctx, piped, project, lifecycle.Retry{Mode: l.Mode, Window: l.Window})
	if err != nil {
		return t, err
	}

	changed := stored.Differences(t)
	if !stored.SameProject(t) {
		changed = append(changed, task.ProjectFile)
	}
	switch {
	case len(changed) == 0:
		l.sayIfEnded(t)
	case l.DryRun:
		l.Notice("%s: would update %s", t.ID, strings.Join(changed, ", "))
	default:
		l.Notice("%s: updated %s", t.ID, strings.Join(changed, ", "))
	}
	if l.DryRun {
		return t, nil
	}
	if err := l.takeUp(t); err != nil {
		return t, err
	}
	return l.advance(ctx, t.ID)
}
