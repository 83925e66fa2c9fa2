package workspace

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// foreignCommits words the commits before rev that the worker has taken from some other branch than
// its target. They would be audited as its own: it would be told to undo them, and that would land.
func (w *Workspace) foreignCommits(v view, rev string) (string, error) {
	// What a person has put on the run's branch at home is theirs to decide.
	allowed := []string{w.run.BaseCommit}
	for _, ref := range v.atHome {
		if strings.HasPrefix(ref.Name, git.Heads) {
			allowed = append(allowed, ref.Object)
		}
	}

	// What a landing has had merged is where the work is to go, which may be the upstream.
	for _, m := range w.run.Messages {
		if m.Merge != "" && objectOf(v.atHome, pinsOf(w.task)+m.Merge) != "" {
			allowed = append(allowed, m.Merge)
		}
	}
	var others []git.Ref
	for _, ref := range v.inClone {
		switch {
		case !strings.HasPrefix(ref.Name, git.Remotes), ref.Target != "", slices.Contains(allowed, ref.Object):
		case w.isAskedFor(ref):
			allowed = append(allowed, ref.Object)
		default:
			others = append(others, ref)
		}
	}
	if len(others) == 0 {
		return "", nil
	}

	foreign, err := w.takenFrom(others, rev, allowed)
	if err != nil || len(foreign) == 0 {
		return "", err
	}
	holders, err := w.clone.Refs("--contains", foreign[0], git.Remotes)
	holders = slices.DeleteFunc(holders, func(ref git.Ref) bool { return ref.Target != "" })
	if err != nil || len(holders) == 0 {
		return "", err
	}
	return fmt.Sprintf("Your branch has commits from %s, which the task does not ask for, and they must not land with your work. "+
		"Take them out with `git rebase --onto %s %s`.", strings.TrimPrefix(holders[0].Name, git.Remotes), w.run.BaseCommit, foreign[0]), nil
}

// takenFrom lists the commits before rev that one of the refs has too, but for those that are allowed or were made here.
func (w *Workspace) takenFrom(refs []git.Ref, rev string, allowed []string) ([]string, error) {
	added, err := w.clone.Beyond(rev, allowed)
	if err != nil || len(added) == 0 {
		return nil, err
	}
	for _, ref := range refs {
		allowed = append(allowed, ref.Object)
	}
	onlyHere, err := w.clone.Beyond(rev, allowed)
	if err != nil || len(onlyHere) == len(added) {
		return nil, err
	}
	own, err := w.clone.MadeHere()
	isOwn := map[string]bool{}
	for _, commit := range slices.Concat(onlyHere, own) {
		isOwn[commit] = true
	}
	return slices.DeleteFunc(added, func(commit string) bool { return isOwn[commit] }), err
}

// isAskedFor reports whether the task, or a message to its worker, names a remote's branch. The bare
// name of the target means the user's own.
func (w *Workspace) isAskedFor(ref git.Ref) bool {
	full := strings.TrimPrefix(ref.Name, git.Remotes)
	_, bare, _ := strings.Cut(full, "/")
	texts := []string{w.task.Terms()}
	for _, m := range w.run.Messages {
		if m.Purpose != task.Rework && m.Key != MessageKey {
			texts = append(texts, m.Text)
		}
	}
	endsWord := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("`'\"()[],;:!?", r) }
	for word := range strings.FieldsFuncSeq(strings.Join(texts, "\n"), endsWord) {
		word = strings.TrimSuffix(word, ".")
		if word == full || (word == bare && bare != w.run.Into) {
			return true
		}
	}
	return false
}
