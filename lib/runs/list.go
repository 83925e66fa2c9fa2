package runs

import (
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// IDs lists the home's runs, in the order of their names.
func (s Store) IDs() ([]string, error) { return disk.Names(s.Home.State("runs")) }

// RemovedIDs lists the runs that have landed and been removed. Load still returns their records.
func (s Store) RemovedIDs() ([]string, error) {
	ids, err := disk.Names(s.Home.State("landed"))
	for i, name := range ids {
		ids[i] = strings.TrimSuffix(name, ".json")
	}
	return ids, err
}

// Loaded is a record, or why it cannot be read. It is neither when there is no such run.
type Loaded struct {
	Task *task.Task
	Err  error
}

// LoadMany reads records side by side, and returns them in the order of ids.
func (s Store) LoadMany(ids []string) []Loaded {
	loaded := make([]Loaded, len(ids))
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(len(ids), runtime.GOMAXPROCS(0)) {
		group.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(ids)); i = next.Add(1) - 1 {
				switch t, err := s.Load(ids[i]); {
				case err == nil && !t.Run.Removed:
					loaded[i].Task = t
				case err == nil, fault.Is(err, fault.NoSuchRun), fault.Is(err, fault.BadID): // It is half made, half removed, or not ours.
				default:
					loaded[i].Err = err
				}
			}
		})
	}
	group.Wait()
	return loaded
}

// All yields every run, oldest first, after an error for each record that cannot be read.
func (s Store) All() iter.Seq2[*task.Task, error] {
	return func(yield func(*task.Task, error) bool) {
		ids, err := s.IDs()
		if err != nil && !yield(nil, err) {
			return
		}
		var all []*task.Task
		for _, got := range s.LoadMany(ids) {
			if got.Task != nil {
				all = append(all, got.Task)
			} else if got.Err != nil && !yield(nil, got.Err) {
				return
			}
		}
		slices.SortStableFunc(all, OldestFirst)
		for _, t := range all {
			if !yield(t, nil) {
				return
			}
		}
	}
}

// OldestFirst orders runs by when they were submitted.
func OldestFirst(a, b *task.Task) int { return a.Run.Created.Compare(b.Run.Created) }
