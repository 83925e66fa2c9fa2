package proc

import (
	"slices"
	"sync"
	"time"
)

// descendants remembers a program's descendants while ancestry still shows them. Where the mark
// cannot be read, nothing else finds one that has a session of its own and has lost its parent.
type descendants struct {
	mu  sync.Mutex
	ids []ID
}

// follow looks at a family at each tick, until done is closed.
func (d *descendants) follow(f Family, ticks <-chan time.Time, done <-chan struct{}) {
	f.Mark = "" // The sweep looks for that, which takes the environment of every process.
	for {
		select {
		case <-done:
			return
		case <-ticks:
			living := d.addTo(f).Members()
			d.mu.Lock()
			d.ids = living
			d.mu.Unlock()
		}
	}
}

// addTo returns the family with the remembered processes among its roots.
func (d *descendants) addTo(f Family) Family {
	d.mu.Lock()
	defer d.mu.Unlock()
	f.Roots = slices.Concat(f.Roots, d.ids)
	return f
}
