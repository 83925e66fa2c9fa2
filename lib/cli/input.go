package cli

import (
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"syscall"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

// MarkdownReader returns the task in a file's bytes, and the notices for the person who wrote it.
type MarkdownReader func(path string, data []byte) (*task.Task, []string, error)

// Tasks yields the tasks in the named files, or on stdin when there are none, until ctx
// ends. Input that is no task, and a task that an earlier command gave an error, is written
// on at once and not yielded.
func (a *App) Tasks(ctx context.Context, files []string) iter.Seq[*task.Task] {
	return func(yield func(*task.Task) bool) {
		tasks := a.feed(ctx, files)
		for {
			select {
			case t, ok := <-tasks:
				if !ok || !yield(t) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}

// feed reads in a goroutine of its own, because a read of stdin cannot be cancelled. The
// channel is closed at the end of the input.
func (a *App) feed(ctx context.Context, files []string) <-chan *task.Task {
	tasks := make(chan *task.Task)
	go func() {
		defer close(tasks)
		for t, err := range a.Read(files) {
			if ctx.Err() != nil {
				return
			}
			if !a.passOn(t, err) {
				select {
				case tasks <- t:
				case <-ctx.Done():
				}
			}
		}
	}()
	return tasks
}

// passOn writes out an item that is no task or that carries an error, and reports whether it did.
func (a *App) passOn(t *task.Task, err error) bool {
	switch {
	case t == nil:
		a.Abort(err)
	case err != nil || t.Error != nil:
		a.Emit(t, err)
	default:
		return false
	}
	return true
}

// Read yields what is in the named files, or on stdin when there are none.
func (a *App) Read(files []string) iter.Seq2[*task.Task, error] {
	return func(yield func(*task.Task, error) bool) {
		if len(files) == 0 && IsTerminal(os.Stdin) {
			a.usage()
			return
		}
		if len(files) == 0 {
			files = []string{"-"}
		}
		for _, name := range files {
			for t, err := range a.read(name) {
				if !yield(t, err) {
					return
				}
			}
		}
	}
}

// ReadTask reads a file that holds one task, or stdin for "-".
func (a *App) ReadTask(name string) (one *task.Task, _ error) {
	for t, err := range a.read(name) {
		if err != nil {
			return nil, err
		}
		if one != nil {
			return nil, fault.Refuse(fault.BadTask, "%s holds more than one task; keep just one", name)
		}
		one = t
	}
	if one == nil {
		return nil, fault.Refuse(fault.BadTask, "%s holds no task; write one in it", name)
	}
	return one, nil
}

func (a *App) usage() {
	a.command.Stdout = os.Stderr
	_ = a.command.PrintUsage(false) // If stderr is broken, there is nowhere to say so.
	a.Abort(fault.Refuse(fault.Usage, "no tasks: pipe them in, or name them as arguments"))
}

func unreadable(err error) error {
	return fault.Refuse(fault.Unreadable, "%w; name a file of tasks", err)
}

func (a *App) read(name string) iter.Seq2[*task.Task, error] {
	return func(yield func(*task.Task, error) bool) {
		if task.IsMarkdown(name) {
			yield(a.readMarkdown(name))
			return
		}
		var input io.Reader = os.Stdin
		if name == "-" {
			name = "stdin"
		} else {
			f, err := os.Open(name)
			if err != nil {
				yield(nil, unreadable(err))
				return
			}
			defer f.Close()
			input = f
		}
		for item, err := range jsonx.Stream(name, input, jsonx.MaxTask) {
			var t *task.Task
			if err == nil {
				t, err = task.Parse(item)
			} else if errors.Is(err, syscall.EISDIR) {
				err = unreadable(err)
			}
			if !yield(t, err) {
				return
			}
		}
	}
}

func (a *App) readMarkdown(name string) (*task.Task, error) {
	data, err := jsonx.ReadFile(name, jsonx.MaxTask)
	if err != nil {
		return nil, err
	}
	t, notices, err := a.markdown(name, data)
	for _, notice := range notices {
		a.Notice("%s", notice)
	}
	return t, err
}
