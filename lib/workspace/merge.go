package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"fleetkit/lib/disk"
	"fleetkit/lib/task"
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

// ourMerge returns the commit that we have begun to merge for the worker, if that merge is under way.
func (w *Workspace) ourMerge() string {
	head := w.clone.MergeHead()
	if head != "" && slices.ContainsFunc(w.run.Messages, func(m task.Message) bool { return m.Merge == head }) {
		return head
	}
	return ""
}
