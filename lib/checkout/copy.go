package checkout

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// CopyCheck looks at what tasks would copy, before they are stored. Tasks that copy the same
// files share one look, since a batch may have many tasks and node_modules has many files.
type CopyCheck struct{ looks sync.Map }

// Check refuses a task whose copy cannot be made, or would make its checks prove nothing. The task
// needs its Run. Lesser faults go to notice.
func (c *CopyCheck) Check(t *task.Task, notice func(format string, args ...any)) error {
	look := sync.OnceValue(func() error {
		list, err := listCopies(t)
		if err != nil {
			return err
		}
		list.warnOfScripts()
		for _, warning := range list.warnings {
			notice("%s: %s", copyOrigin(t), warning)
		}
		return nil
	})
	key := fmt.Sprintf("%q %q %q", t.RepoDir(), t.Run.BaseCommit, t.CopyPatterns())
	shared, _ := c.looks.LoadOrStore(key, look)
	if err := shared.(func() error)(); err != nil {
		return fault.Refuse(fault.BadTask, "%s: %v", copyOrigin(t), err)
	}
	return nil
}

// copyOrigin tells a person where to find the task's copy.
func copyOrigin(t *task.Task) string {
	if t.Has("copy") {
		return "copy"
	}
	return task.ProjectFile + ": copy"
}

// copyIn writes through a Root, because the commit may have put a link where a file goes.
func (c Checkout) copyIn(ctx context.Context, t *task.Task) error {
	list, err := listCopies(t)
	if err != nil {
		return fault.Refuse(fault.BadTask, "%s: %v", copyOrigin(t), err)
	}
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, entry := range list.entries {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := entry.write(root); err != nil {
			return fault.Fail(fault.Setup, "cannot copy %s: %w", entry.name, err)
		}
	}
	return nil
}

func (e copied) write(root *os.Root) error {
	if e.mode.IsDir() {
		return root.MkdirAll(e.name, 0o755)
	}
	if err := root.MkdirAll(filepath.Dir(e.name), 0o755); err != nil {
		return err
	}
	if err := root.RemoveAll(e.name); err != nil {
		return err
	}
	if e.mode.Type() == fs.ModeSymlink {
		return root.Symlink(e.target, e.name)
	}
	source, err := os.Open(e.source)
	if err != nil {
		return err
	}
	defer source.Close()
	if clone(source, root, e.name) {
		return nil
	}
	file, err := root.OpenFile(e.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, e.mode.Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Close())
}

// CopiedFile is a regular file that a task's copy brings in.
type CopiedFile struct {
	Name   string // relative to the top of the checkout
	Source string
	Size   int64
	Named  bool // A pattern matches the file itself, and not a directory that holds it.
}

// CopiedFiles lists the files that a task's copy names now.
func CopiedFiles(t *task.Task) ([]CopiedFile, error) {
	list, err := listCopies(t)
	if err != nil {
		return nil, fault.Refuse(fault.BadTask, "%s: %v", copyOrigin(t), err)
	}
	var files []CopiedFile
	for _, entry := range list.entries {
		if entry.mode.IsRegular() {
			_, named := slices.BinarySearch(list.matched, entry.name)
			files = append(files, CopiedFile{Name: entry.name, Source: entry.source, Size: entry.size, Named: named})
		}
	}
	return files, nil
}
