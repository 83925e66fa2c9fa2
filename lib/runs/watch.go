package runs

import (
	"os"
	"slices"
	"time"

	"fleetkit/lib/disk"
)

// The file of changes names each record as it is written. By following it, a command can
// wait on ten thousand runs for the price of looking at one file.
const maxChanges = 1 << 20

func (s Store) changesPath() string { return s.Home.State("changes") }

// Announce names a run to the watchers. It may fail: the record is safe, and a watcher looks at everything now and then.
func (s Store) Announce(id string) {
	if info, err := os.Stat(s.changesPath()); err == nil && info.Size() > maxChanges {
		_ = disk.Write(s.changesPath(), nil, disk.PrivateFile)
	}
	_ = disk.AppendLine(s.changesPath(), []byte(id), false)
}

// Watcher tells which records have changed. It changes nothing.
type Watcher struct {
	store             Store
	file              os.FileInfo
	offset            int64
	probed, rescanned time.Time
}

// Watch returns a Watcher of the changes from now on.
func (s Store) Watch() *Watcher {
	w := &Watcher{store: s, rescanned: time.Now()}
	if info, err := os.Stat(s.changesPath()); err == nil {
		w.file, w.offset = info, info.Size()
	}
	return w
}

// Poll returns the runs that may have changed, been removed or lost their supervisor since
// the last call. When all is true, any run may have.
func (w *Watcher) Poll() (ids []string, all bool) {
	s := w.store
	if info, err := os.Stat(s.changesPath()); err == nil {
		if w.file != nil && (!os.SameFile(w.file, info) || info.Size() < w.offset) {
			w.offset = 0
			all = true
		}
		w.file = info
		if info.Size() > w.offset {
			w.offset, _ = disk.ReadLines(s.changesPath(), w.offset, func(id []byte) error {
				ids = append(ids, string(id))
				return nil
			})
		}
	}
	if time.Since(w.probed) > time.Second/2 {
		w.probed = time.Now()
		live, _ := disk.Names(s.Home.State(LiveIndex))
		ids = append(ids, slices.DeleteFunc(live, s.SupervisorLives)...)
	}
	all = all || time.Since(w.rescanned) > time.Minute
	if all {
		w.rescanned = time.Now()
	}
	slices.Sort(ids)
	return slices.Compact(ids), all
}
