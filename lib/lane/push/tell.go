package push

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/runs"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// news is what one run has yet to be told.
type news struct {
	Since int64    `json:"since"` // the sequence of the first push that it is about
	Files []string `json:"files"`
}

// opening is the message's first sentence. It differs for each push, so it shows whether a run
// has the message already.
func (n news) opening() string {
	return fmt.Sprintf("The fleet's configuration changed at %s.", time.UnixMicro(n.Since).UTC().Format(time.RFC3339Nano))
}

func (n news) heardBy(t *task.Task) bool {
	return slices.ContainsFunc(t.Run.Messages, func(m task.Message) bool { return strings.HasPrefix(m.Text, n.opening()) })
}

// noteUntold records, for each live run that asked to be told, that files are about to change.
func (r *receipt) noteUntold(h *home.Home, files []string) {
	if len(files) == 0 {
		return
	}
	for t, err := range (runs.Store{Home: h}).All() {
		if err != nil || !wantsNews(t) {
			continue
		}
		n, ok := r.Untold[t.ID]
		if !ok || n.heardBy(t) {
			n = news{Since: r.Sequence}
		}
		n.Files = slices.Compact(slices.Sorted(slices.Values(append(n.Files, files...))))
		r.Untold[t.ID] = n
	}
}

// wantsNews reports whether a run asked to be told, and may have read the old files.
func wantsNews(t *task.Task) bool {
	neverStarted := t.Run.State == task.Queued && len(t.Run.Attempts) == 0
	return t.Reread && !t.Run.State.Ended() && !neverStarted
}

var (
	errNoNeed = errors.New("the run needs no telling")
	errNotNow = errors.New("the run cannot be told yet")
)

// tell puts the news in each run's inbox, and only then forgets it.
func (r *receipt) tell(h *home.Home, except string) (told []string, failed error) {
	if len(r.Untold) == 0 {
		return nil, nil
	}
	for _, id := range slices.Sorted(maps.Keys(r.Untold)) {
		n := r.Untold[id]
		text := fmt.Sprintf("%s These files in %s changed or were removed: %s. Read again those that you rely on, then go on.",
			n.opening(), h.Config(), strings.Join(n.Files, ", "))
		_, err := queue.Queue{Store: runs.Store{Home: h}}.ApplyAfter(id, func(t *task.Task) error {
			switch {
			case n.heardBy(t), t.Run.State.Ended():
				return errNoNeed
			case id == except, t.Run.State == task.Blocked:
				// A blocked run would take the message for the answer that it waits for.
				return errNotNow
			}
			return nil
		}, lifecycle.Post{Message: task.Message{Text: text}})
		switch {
		case err == nil:
			told = append(told, id)
			delete(r.Untold, id)
		case errors.Is(err, errNoNeed), fault.Is(err, fault.NoSuchRun), fault.Is(err, fault.Removed):
			delete(r.Untold, id)
		case !errors.Is(err, errNotNow):
			failed = fault.Fail(fault.Untold, "cannot tell %s what changed: %v; the next push tries again", id, err)
		}
	}
	return told, errors.Join(failed, save(receiptPath(h), r))
}

// Relaunched forgets what a run has yet to be told, since its new agent starts from today's files.
func Relaunched(h *home.Home, id string) error {
	if _, err := os.Stat(receiptPath(h)); err != nil {
		return nil // Nothing has ever been pushed to this home.
	}
	return disk.Locked(lockPath(h), func() error {
		r, err := readReceipt(h)
		if _, untold := r.Untold[id]; err != nil || !untold {
			return err
		}
		delete(r.Untold, id)
		return save(receiptPath(h), r)
	})
}
