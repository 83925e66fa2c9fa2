package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"fleetkit/lib/disk"
	"fleetkit/lib/git"
)

// Merge merges a commit into a workspace that has no uncommitted work, and returns the result. A
// conflict is left for the worker. We run git for it, because a sandboxed worker may not.
func (w *Workspace) Merge(commit, message string) (merged string, err error) {
	err = w.locked(func() error {
		merged, err = w.merge(commit, message)
		return err
	})
	return merged, err
}

// Merging reports whether the workspace is in the middle of a merge.
func (w *Workspace) Merging() bool { return w.clone.MergeHead() != "" }

// intent is a file that names the commit being merged, for as long as git may leave half a merge.
func (w *Workspace) intent() string { return filepath.Join(w.state, "merging") }

func (w *Workspace) merge(commit, message string) (string, error) {
	if err := disk.Write(w.intent(), []byte(commit), disk.PrivateFile); err != nil {
		return "", err
	}
	merged, err := w.clone.Merge(commit, message, w.user)

	// If the file came back after a power cut, the worker's edits would be undone with the merge.
	return merged, errors.Join(err, disk.Remove(w.intent()), disk.SyncDir(w.state))
}

// RecoverAtRest is Recover for a command, which cannot know that no person is running git there. It
// acts only if a merge of ours was cut short.
func (w *Workspace) RecoverAtRest() error {
	if !exists(w.intent()) {
		return nil
	}
	return w.Recover()
}

func (w *Workspace) undoCutMerge() error {
	commit, err := os.ReadFile(w.intent())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := w.clone.UndoMerge(string(commit)); err != nil {
		return err
	}
	return errors.Join(disk.Remove(w.intent()), disk.SyncDir(w.state))
}

// askedMerge is the latest tip of its target that a message has asked to be merged into a run's work.
// It is the only news of the target that a run on a lane has.
type askedMerge struct {
	tip     string
	standIn string // what is merged for it: see git.Repo.StandIn
}

// askedMerge is the zero value if there is none, or if that is the run's base by now.
func (w *Workspace) askedMerge() (askedMerge, error) {
	var tip string
	for _, m := range w.run.Messages {
		tip = cmp.Or(m.Merge, tip)
	}
	if tip == "" || tip == w.run.BaseCommit {
		return askedMerge{}, nil
	}

	// An old tip may since have been rewritten and collected.
	if known, err := w.clone.Commit(tip); err != nil || known == "" {
		return askedMerge{}, err
	}
	standIn, err := w.clone.StandIn(w.run.BaseCommit, tip)
	return askedMerge{tip, standIn}, err
}

// MergeAsked begins the merge that the run's messages ask for. A conflict is left for the worker.
func (w *Workspace) MergeAsked() error {
	asked, err := w.askedMerge()
	if err != nil || asked.tip == "" {
		return err
	}
	if err := setRefs(w.task, pins(w.task, asked.tip)); err != nil {
		return err
	}
	_, err = w.Merge(asked.standIn, w.mergeMessage(asked.tip))
	if _, conflict := errors.AsType[*git.Conflict](err); conflict {
		return nil
	}
	return err
}

// transplant puts work into which a stand-in was merged onto the real tip, unless it is there already.
func (w *Workspace) transplant(asked askedMerge, commit string) (string, error) {
	if merged, err := w.clone.Contains(commit, asked.standIn); err != nil || !merged {
		return commit, err
	}
	return w.clone.Transplant(asked.standIn, asked.tip, w.user)
}
