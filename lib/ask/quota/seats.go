package quota

import (
	"os"
	"path/filepath"
	"strconv"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
)

// Seat shows other runs that an agent is at work on an account. It is a lock, so a crash frees it.
type Seat struct {
	path string
	lock *disk.Lock
}

// Release frees the seat, if there is one. What the agent has used must be in the readings by then.
func (s Seat) Release() {
	if s.lock != nil {
		s.lock.Release()
	}
}

func seatsOf(h *home.Home, a Account, provider string) string {
	return h.State("seats", a.fileName(provider))
}

// Agents counts the agents at work on an account, but for the one that has the given seat. Count
// them before reading the quota, so that an agent which ends meanwhile is in one or the other.
func Agents(h *home.Home, a Account, provider string, except Seat) (count int) {
	dir := seatsOf(h, a, provider)
	seats, _ := os.ReadDir(dir) // There is none before the account's first agent.
	for _, seat := range seats {
		if path := filepath.Join(dir, seat.Name()); path != except.path && disk.Held(path) {
			count++
		}
	}
	return count
}

// TakeSeat takes a seat on an account if there is room. It asks that of one run at a time, so that
// two cannot both take the last.
func TakeSeat(h *home.Home, a Account, provider string, hasRoom func() bool) (seat Seat, taken bool, err error) {
	dir := seatsOf(h, a, provider)
	err = disk.Locked(dir+".lock", func() (err error) {
		if !hasRoom() {
			return nil
		}
		for n := 1; seat.lock == nil && err == nil; n++ {
			seat.path = filepath.Join(dir, strconv.Itoa(n))
			seat.lock, err = disk.TryAcquire(seat.path)
		}
		return err
	})
	return seat, seat.lock != nil, err
}
