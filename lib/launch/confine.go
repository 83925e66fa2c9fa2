package launch

import (
	"fleetkit/lib/confine"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/harness/registry"
	"fleetkit/lib/job"
	"fleetkit/lib/task"
)

// RefuseNested keeps a confined run from spawning. It could not write the record, and on a lane the
// new run would stand outside its confinement. Nor may a Slurm job spawn, since it cannot start a supervisor.
func (l *Launcher) RefuseNested() error {
	if l.Caller() == task.Person || l.Forwarded || l.DryRun {
		return nil
	}
	const instead = "do the work here, or name the tasks under Next: in the answer"
	if job.IsInside(l.Store.Home) {
		return fault.Refuse(fault.NestedSpawn, "%s is in a Slurm job, so it cannot spawn runs; %s", l.Caller(), instead)
	}
	if parent, err := l.Store.Load(string(l.Caller())); err != nil || parent.Run.Confined == "" {
		return nil
	}
	return fault.Refuse(fault.NestedSpawn, "%s is confined, so it cannot spawn runs; %s", l.Caller(), instead)
}

// warnOfConfinement says once what a confined run can write that it should not, or cannot that it may need to.
func (l *Launcher) warnOfConfinement(r *task.Run, route *task.Route) {
	if r.Confined == "" {
		return
	}
	for _, dir := range []string{r.Repo, l.Store.Home.Dir} {
		if granted := confine.Exposing(l.Store.Home, dir); granted != "" {
			l.once("confined runs can still change " + dir + ", since they may write to " + granted + "; move it, or narrow writable")
		}
	}
	set, err := registry.Load(l.Store.Home)
	if err != nil {
		return // Routing has reported that.
	}
	settings, _ := l.Store.Home.Settings()
	for _, member := range route.Chain {
		if h, err := set.Get(member.Harness); err == nil && !h.Confinable() && len(settings.Writable) == 0 {
			l.once("harness " + h.Name + ` is confined with no directory of its own; if it keeps sessions or a login, add that to "writable" in fleet.json`)
		}
	}
}

// confineStored confines a run that was spawned without that, if --confine or the project file that
// --update has read asks for it.
func (l *Launcher) confineStored(t *task.Task, project *task.Project) error {
	asked := l.Confine || (project != nil && project.Confine)
	if !asked || t.Run.Confined != "" {
		return nil
	}
	if git.At(t.Run.Worktree).IsLinked() {
		const why = "an earlier release made it a linked worktree, which cannot be confined"
		if l.Confine {
			return fault.Refuse(fault.CannotConfine, "%s; leave --confine out, or pass --again for a new run", why)
		}
		l.Notice("%s: stays unconfined, since %s", t.ID, why)
		return nil
	}
	confinement, err := confine.Choose(l.Store.Home, project, l.Confine)
	if err != nil {
		return err
	}
	turnOn := func(t *task.Task) error {
		if t.Run.Supervised || t.Run.Step != "" {
			return fault.Refuse(fault.CannotConfine, "is at work unconfined; stop it, and spawn it again with --retry")
		}
		t.Run.Confined = confinement
		return nil
	}
	if l.DryRun {
		return turnOn(t)
	}
	_, err = l.Store.Update(t.ID, turnOn)
	return err
}
