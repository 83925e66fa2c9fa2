package confine

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// Adopters is the directory, under state/, with an entry for each process that is in Adopt. It is a
// link whose text is the start time and the run, since that is written whole and needs no block of a full disk.
const Adopters = "adopters"

// ownerOf names a run among those of all homes.
func ownerOf(h *home.Home, id string) string { return filepath.Join(h.Dir, id) }

// Caller says who has started this process, as far as a home is concerned. A run's programs are
// known by the mark that Wrap gives them, or by that of an ancestor. One that has lost both its
// environment and its parent is known by the process that has adopted it.
// A run of another home counts only if this one has sent it there, as onLane tells.
func Caller(h *home.Home, onLane func(id string) bool) task.Caller {
	for p := range proc.Lineage() {
		if dir, id := filepath.Split(p.Owner); id != "" && (disk.Same(dir, h.Dir) || onLane(id)) {
			return task.Caller(id)
		}
		text, _ := os.Readlink(adopterPath(h, p.ID))
		if run, ok := strings.CutPrefix(text, p.Start+" "); ok && p.PID != os.Getpid() {
			return task.Caller(run)
		}
	}
	return task.Person
}

// Adopt makes this process the parent of the orphans that its programs leave, and lets Caller know
// them as a run's. The run is task.SomeRun for a command that serves many. Call leave before exiting.
func Adopt(h *home.Home, run task.Caller) (leave func()) {
	proc.Adopt()
	self := proc.Self()
	path := adopterPath(h, self)

	// Where the home cannot be written to, no run's programs can be started either.
	_ = os.Mkdir(filepath.Dir(path), 0o700)
	_ = os.Remove(path)
	_ = os.Symlink(self.Start+" "+string(run), path)
	return func() { _ = os.Remove(path) }
}

func adopterPath(h *home.Home, id proc.ID) string { return h.State(Adopters, strconv.Itoa(id.PID)) }
