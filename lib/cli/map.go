package cli

import (
	"context"
	"iter"

	"fleetkit/lib/task"
)

// readAhead is how many tasks Map holds at most.
const readAhead = 32

// job is one item of the input on its way through Map.
type job struct {
	task    *task.Task
	readErr error
	done    chan error // nil when there is no work to do on it
}

// Map is Tasks with work done on several tasks at once. It yields each with the outcome of
// its work, and the output keeps the order of the input.
func (a *App) Map(ctx context.Context, input iter.Seq2[*task.Task, error], workers int, work func(*task.Task) error) iter.Seq2[*task.Task, error] {
	return func(yield func(*task.Task, error) bool) {
		todo, inOrder := make(chan job, readAhead), make(chan job, readAhead)
		for range workers {
			go func() {
				for j := range todo {
					if ctx.Err() == nil {
						j.done <- work(j.task)
					}
					close(j.done)
				}
			}()
		}
		go func() {
			defer close(inOrder)
			defer close(todo)
			for t, err := range input {
				if ctx.Err() != nil {
					return
				}
				j := job{task: t, readErr: err}
				if err == nil && t.Error == nil {
					j.done = make(chan error, 1)
				}
				inOrder <- j
				if j.done != nil {
					todo <- j
				}
			}
		}()
		// Once ctx has ended, the work in hand is still waited for, so that it can end what it started.
		for ctx.Err() == nil || len(inOrder) > 0 {
			select {
			case j, ok := <-inOrder:
				if !ok || !a.finish(ctx, j, yield) {
					return
				}
			case <-ctx.Done():
			}
		}
	}
}

func (a *App) finish(ctx context.Context, j job, yield func(*task.Task, error) bool) bool {
	if j.done == nil {
		return a.passOn(j.task, j.readErr)
	}
	err := <-j.done
	return ctx.Err() != nil || yield(j.task, err)
}
