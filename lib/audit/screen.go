package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// screen reads the change, flags it, and disapproves of one that needs no check or auditor to be found wrong.
func (e *examination) screen(context.Context) (err error) {
	t := e.task
	e.change, err = readChange(t)
	if errors.Is(err, git.ErrTooMuch) {
		e.refuseAsTooLarge()
		return nil
	}
	if err != nil {
		return err
	}
	contentFlags := e.change.contentFlags()
	e.patch, err = e.change.writePatch(e.patchFile())
	if err != nil {
		return err
	}
	e.result.Diff = e.change.digest()
	outside, err := e.outsideChanges()
	if err != nil {
		return err
	}
	e.result.Flags = abridgeFlags(slices.Concat(e.change.testFlags(t, e.patch), contentFlags, outside))
	if left := leftUndone(t.Run); left != "" {
		e.flag(unresolved, left)
	}
	if expectsChange(t) && len(t.Contract().Checks()) == 0 {
		e.flag(noChecks, "only the auditor judges this work")
	}

	base := e.change.base
	if !e.change.descends() {
		e.decide(task.Disapproved, fmt.Sprintf("the branch no longer contains its base, %.12s", base), "Rebase your changes onto "+base+", and rewrite no commit that you did not make.")
		return nil
	}
	leak, copied, err := e.change.leakedCopy()
	if err != nil {
		return err
	}
	if leak != "" {
		e.decide(task.Disapproved, fmt.Sprintf("a commit has the content of the copied file %s, in %s", copied, leak),
			fmt.Sprintf("No commit may hold it, so deleting it is not enough. Run git reset %s, take that content out of %s unless that is the ignored file itself, and leave the commit to us.", base, leak))
	} else if reason, fix := brokenRule(t, e.change.edits); reason != "" {
		e.decide(task.Disapproved, reason, fix)
	}
	return nil
}

// refuseAsTooLarge disapproves of a change that cannot be screened whole, since a part proves nothing.
func (e *examination) refuseAsTooLarge() {
	e.flag(large, "too large to be screened")
	reason := fmt.Sprintf("it is too large to audit: over %d changed files and commits, or megabytes of paths, links or keys; "+
		"if that is meant, control approve lets it land", git.MaxListed)
	fix := fmt.Sprintf("No commit may hold installed or generated files, so deleting them is not enough. "+
		"Run git reset %s, delete them or have git ignore them, and leave the commit to us.", e.task.Run.BaseCommit)
	e.decide(task.Disapproved, reason, fix)
}

// unfinishedOutcome matches only how an outcome begins, since the sentence after that describes the work.
var unfinishedOutcome = lazily(`(?i)^\W*((partly|partially|mostly|not (yet|done|finished|completed?))\b` +
	`|(partial|blocked|incomplete|unfinished|failed)\s*($|[^\w\s-]|- |(on|by|because|to)\b))`)

// leftUndone returns the worker's own word that the task is not done in full, or "".
func leftUndone(r *task.Run) string {
	if left := r.Unresolved(); left != "" {
		return left
	}
	if r.Summary != nil && unfinishedOutcome().MatchString(r.Summary.Outcome) {
		return r.Summary.Outcome
	}
	return ""
}

// referNoChange hands a person the worker's finding that nothing needs changing. No check has
// contradicted it, and whether a task was needless is not for a model to decide.
func (e *examination) referNoChange(context.Context) error {
	if expectsChange(e.task) && len(e.change.edits) == 0 {
		e.result.NoChange = true
		e.decide(task.Impossible, "the worker changed nothing, and says: "+clip(e.redact(strings.TrimSpace(e.task.Run.Answer))))
	}
	return nil
}

// expectsChange is false for a scout. Without a run or a base there is no change either, and the
// tree is audited as it stands.
func expectsChange(t *task.Task) bool {
	return t.Kind != task.Scout && (t.Run.Branch != "" || t.Base != "")
}

// brokenRule says what is wrong with a change whatever its content, and how to mend that.
func brokenRule(t *task.Task, changes []git.Edit) (reason, fix string) {
	var protected []string
	for _, c := range changes {
		if c.Status != "A" && task.Matches(t.Protected(), c.Path) {
			protected = append(protected, c.Path)
		}
	}
	switch {
	case changesProjectFile(t, changes):
		return "it changes " + task.ProjectFile + ", which only a person may do",
			fmt.Sprintf("Leave %s as it is in commit %s, or absent if it is not there.", task.ProjectFile, t.Run.BaseCommit)
	case len(protected) > 0:
		return "it changes protected files: " + abridge(protected), fmt.Sprintf("Restore each file that matches %q as it is in commit %s.", t.Protected(), t.Run.BaseCommit)
	case t.Kind == task.Scout && len(changes) > 0:
		return "a scout is read-only, but it changed " + changes[0].Path, "Undo every change. Your answer is the report."
	case t.Kind == task.Scout && strings.TrimSpace(t.Run.Answer) == "":
		return "the scout gave no report", "Give the whole report as your answer."
	case expectsChange(t) && len(changes) == 0 && !t.Run.ClaimsNoChange():
		return "nothing was changed", "Make the change that the task asks for. Files that git ignores do not count. If no change is needed, say so and why."
	}
	return "", ""
}

// changesProjectFile counts an added file too: once landed, it would set the checks of later tasks.
// Work with no run may be a person's, who is free to give a repository its first such file.
func changesProjectFile(t *task.Task, changes []git.Edit) bool {
	if t.Run.Branch == "" && t.Run.Project == nil {
		return false
	}
	return slices.ContainsFunc(changes, func(c git.Edit) bool { return strings.EqualFold(c.Path, task.ProjectFile) })
}

func abridge(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
