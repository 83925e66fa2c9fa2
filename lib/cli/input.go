package cli

import (
	"context"
	"io"
	"iter"
	"os"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

// Tasks yields the tasks in the named files, or on stdin when there are none, until ctx
// ends. Input that is no task, and a task that an earlier stage gave an error, is written
// on at once and not yielded.
func (a *App) Tasks(ctx context.Context, files []string) iter.Seq[*task.Task] {
	return func(yield func(*task.Task) bool) {
		for tasks := a.Feed(ctx, files); ; {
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

// Feed is Tasks for a command that has other things to wait for. The channel is closed at
// the end of the input.
func (a *App) Feed(ctx context.Context, files []string) <-chan *task.Task {
	tasks := make(chan *task.Task)
	if len(files) == 0 && IsTerminal(os.Stdin) {
		a.usage()
		close(tasks)
		return tasks
	}
	if len(files) == 0 {
		files = []string{"-"}
	}
	// Reading has a goroutine of its own because a read of stdin cannot be cancelled.
	go func() {
		defer close(tasks)
		for _, name := range files {
			for t, err := range read(name) {
				switch {
				case ctx.Err() != nil:
					return
				case t == nil:
					a.Abort(err)
				case err != nil || t.Error != nil:
					a.Emit(t, err)
				default:
					select {
					case tasks <- t:
					case <-ctx.Done():
					}
				}
			}
		}
	}()
	return tasks
}

func (a *App) usage() {
	a.command.Stdout = os.Stderr
	_ = a.command.PrintUsage(false) // there is nowhere else to say that stderr is broken
	a.Abort(fault.Refuse("usage", "no tasks: pipe them in, or name them as arguments"))
}

func read(name string) iter.Seq2[*task.Task, error] {
	return func(yield func(*task.Task, error) bool) {
		if task.IsMarkdown(name) {
			data, err := jsonx.ReadFile(name, jsonx.MaxTask)
			if err != nil {
				yield(nil, err)
			} else {
				yield(task.FromMarkdown(name, data))
			}
			return
		}
		var input io.Reader = os.Stdin
		if name == "-" {
			name = "stdin"
		} else {
			f, err := os.Open(name)
			if err != nil {
				yield(nil, fault.Refuse("unreadable", "%w; name a file of tasks", err))
				return
			}
			defer f.Close()
			input = f
		}
		for item, err := range jsonx.Stream(name, input, jsonx.MaxTask) {
			var t *task.Task
			if err == nil {
				t, err = task.Parse(item)
			}
			if !yield(t, err) {
				return
			}
		}
	}
}
