package bootstrap

import (
	"context"
	"slices"

	"fleetkit/lib/confine"
	"fleetkit/lib/harness/registry"
	"fleetkit/lib/task"
)

// canConfine reports whether this host, and every harness on it, is known to work confined.
func (r *run) canConfine() bool {
	if err := confine.Available(); err != nil {
		r.say("confinement is left off, since %v", err)
		return false
	}
	set, err := registry.Load(r.home)
	if err != nil {
		return false
	}
	for _, h := range set {
		if !h.Confinable() && h.Installed() == nil {
			r.say(`confinement is left off, since it is not known where harness %s must write; see "writable" in fleet.json`, h.Name)
			return false
		}
	}
	return true
}

// tryToConfine turns confinement on in the new project file, if the commands pass under it. If they
// do not, it tries them without, since that tells whether confinement is to blame.
func (r *run) tryToConfine(ctx context.Context, logs string) error {
	trial := *r
	trial.Problems = nil
	trial.Notes = slices.Clone(r.Notes)
	trial.Project = new(*r.Project)
	trial.Project.Confine = true
	if err := trial.runCommands(ctx, logs); err != nil {
		return err
	}
	if len(trial.Problems) == 0 {
		trial.Problems = r.Problems
		*r = trial
		r.say("that was confined, so runs will be too: they can write only in their workspaces and the build caches")
		return r.saveProject()
	}

	r.say("that was confined, so it is tried again without")
	earlier := len(r.Problems)
	if err := r.runCommands(ctx, logs); err != nil {
		return err
	}
	if len(r.Problems) == earlier {
		r.note(`confinement is left off, since under it %s; once that is mended, add "confine": true to %s`, trial.Problems[0], task.ProjectFile)
	} else {
		r.say(`confinement is left off; once the commands pass, add "confine": true to %s, and control init tries that`, task.ProjectFile)
	}
	return nil
}
