package proc

import (
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// own tells the children that Start made from those that this process adopted.
var own = children{started: map[int]bool{}}

type children struct {
	mu       sync.Mutex
	started  map[int]bool
	adopting bool
}

// reapDelay lets one look at our children serve many exits. Most are of our own short calls of git,
// and a look for each would take a tenth of a task's CPU time.
const reapDelay = 200 * time.Millisecond

// Adopt makes this process the parent of every orphan among its descendants, where the
// system allows it. That catches those that clear their environment and so lose the mark.
func Adopt() {
	if !becomeSubreaper() {
		return
	}
	own.mu.Lock()
	own.adopting = true
	own.mu.Unlock()

	// An orphan left as a zombie would look alive to a script that waits for it to go.
	exited := make(chan os.Signal, 1)
	signal.Notify(exited, syscall.SIGCHLD)
	go func() {
		for range exited {
			time.Sleep(reapDelay)
			for _, pid := range childPIDs() {
				if p, ok := inspect(pid); ok && p.zombie && own.adopted(p) {
					_, _ = syscall.Wait4(pid, nil, syscall.WNOHANG, nil)
				}
			}
		}
	}()
}

func (c *children) start(cmd *exec.Cmd) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := cmd.Start(); err != nil {
		return err
	}
	c.started[cmd.Process.Pid] = true
	return nil
}

// finish forgets a child. Nothing shows which child an orphan came from, so orphans are ended only
// when the last child has gone.
func (c *children) finish(pid int) {
	c.mu.Lock()
	delete(c.started, pid)
	sweep := c.adopting && len(c.started) == 0
	c.mu.Unlock()
	if sweep && hasChildren() {
		Family{orphans: true}.Sweep()
	}
}

// mayHaveDescendants is false only for a process that adopts every orphan, and has no child.
func (c *children) mayHaveDescendants() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.adopting || hasChildren()
}

// adopted reports whether p is our child without our having started it. Children in our
// own session came from plain exec.Cmd, which waits for them itself.
func (c *children) adopted(p info) bool {
	if session, _ := unix.Getsid(0); p.parent != os.Getpid() || p.session == session {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.started[p.PID]
}
