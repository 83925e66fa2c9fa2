package proc

import (
	"os"
	"slices"
	"syscall"
	"time"
)

// Grace is how long a process has between TERM and KILL.
const Grace = 5 * time.Second

// ID names one process for all time: a pid alone may be reused.
type ID struct {
	PID   int    `json:"pid"`
	Start string `json:"start"`
}

// info is one row of the process table.
type info struct {
	ID
	parent, session int
	zombie          bool
}

// Family says which processes belong together: the roots, every process whose environment
// carries the mark, and their descendants. The mark finds those that called setsid or lost
// their parent. A process started by Detach belongs to no family.
type Family struct {
	Mark  string `json:"mark,omitzero"`
	Roots []ID   `json:"roots,omitempty"`

	// These two are valid only in the process that started the family, so they are not stored.
	session int
	orphans bool
}

// Sweep ends a family: TERM, then KILL after Grace. It returns the processes that outlived that.
func (f Family) Sweep() []ID {
	f.Roots = slices.Clone(f.Roots)
	began := time.Now()
	asked := map[ID]bool{}
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		members := f.Members()
		if len(members) == 0 || time.Since(began) > 2*Grace {
			return members
		}
		for _, id := range members {
			switch {
			case time.Since(began) > Grace:
				id.signal(syscall.SIGKILL)
			case !asked[id]:
				asked[id] = true
				// It becomes a root, because the parent through which it was found is about to die.
				f.Roots = append(f.Roots, id)
				id.signal(syscall.SIGTERM)
				id.signal(syscall.SIGCONT)
			}
		}
		time.Sleep(pause)
	}
}

// Members lists the family's living processes.
func (f Family) Members() []ID {
	children := map[int][]info{}
	var found []info
	for _, p := range table() {
		if p.zombie || p.PID == os.Getpid() {
			continue
		}
		children[p.parent] = append(children[p.parent], p)
		if f.includes(p) {
			found = append(found, p)
		}
	}
	var members []ID
	seen := map[int]bool{}
	for len(found) > 0 {
		p := found[0]
		found = found[1:]
		if seen[p.PID] || environHas(p.PID, detachedEntry) {
			continue
		}
		seen[p.PID] = true
		members = append(members, p.ID)
		found = append(found, children[p.PID]...)
	}
	return members
}

// includes reports whether a process belongs to the family in its own right, whoever its parent is.
func (f Family) includes(p info) bool {
	switch {
	case slices.Contains(f.Roots, p.ID):
		return true
	case f.session != 0 && p.session == f.session:
		return true
	case f.orphans && own.adopted(p):
		return true
	}
	return f.Mark != "" && environHas(p.PID, markEntry(f.Mark))
}

func (id ID) signal(sig syscall.Signal) {
	// On Linux this holds a pidfd, so the pid cannot be reused between the check and the signal.
	p, err := os.FindProcess(id.PID)
	if err != nil {
		return
	}
	defer func() { _ = p.Release() }()
	if now, ok := inspect(id.PID); ok && now.ID == id {
		_ = p.Signal(sig) // The next look at the process table tells whether it worked.
	}
}
