package land

import (
	"context"
	"fmt"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/land/line"
	"fleetkit/lib/task"
)

// intent is written before a branch is touched, and deleted once every run has its landing on record.
// The landings have happened if the branch holds To, and otherwise none of them has.
type intent struct {
	Repo     string    `json:"repo"`
	Branch   string    `json:"branch"`
	Pushed   string    `json:"pushed,omitzero"` // the upstream, if that is what moves
	To       string    `json:"to"`
	Landings []landing `json:"landings"`
}

type landing struct {
	Entry  *line.Entry `json:"entry"`
	Landed task.Landed `json:"landed"`
}

const (
	intentFile  = "intent.json"
	historyFile = "landed.jsonl"
)

// arrival is a line of a queue's history.
type arrival struct {
	ID     string    `json:"id"`
	Commit string    `json:"commit"`
	At     task.Time `json:"at"`
}

// recover deals with what an earlier leader has left, and reports whether that has landed anything.
func (b *branch) recover(ctx context.Context) (finished bool, err error) {
	if err := b.repo.ReleaseBranch(b.name); err != nil {
		return false, err
	}
	var in intent
	if found, err := b.line.Load(intentFile, &in); err != nil || !found {
		return false, err
	}
	if err := b.whenUnlocked(ctx, b.repo.Mend); err != nil {
		return false, err
	}

	// The batch at hand may go to another place than that one did.
	then := *b
	then.upstream = git.Upstream{}
	if in.Pushed != "" {
		then.upstream, err = upstreamOf(b.repo, b.name)
		if err != nil {
			return false, err
		}
	}
	tip, err := then.tip(ctx)
	if err != nil {
		return false, err
	}

	// The error is for a commit that has been collected, and so is not in the branch.
	if moved, _ := b.repo.Contains(tip, in.To); moved {
		return true, b.conclude(ctx, in)
	}
	return false, disk.Remove(b.line.Path(intentFile))
}

// conclude records the landings of a branch that has moved. It may be repeated.
func (b *branch) conclude(ctx context.Context, in intent) error {
	note := ""
	if in.Pushed != "" {
		note = b.follow(ctx, in.Pushed, in.To)
	}
	var history []byte
	for _, l := range in.Landings {
		text, err := jsonx.Marshal(arrival{l.Entry.ID, l.Landed.Commit, l.Landed.At})
		if err != nil {
			return err
		}
		if !l.Entry.Revert {
			history = append(append(history, text...), '\n')
		}
	}
	if len(history) > 0 {
		if err := disk.AppendLine(b.line.Path(historyFile), history[:len(history)-1], true); err != nil {
			return err
		}
	}

	for _, l := range in.Landings {
		l.addNote(note)
		if err := b.record(l); err != nil {
			return fmt.Errorf("%s has moved, and the landing of %s is not on record yet: %w; control resume completes it", b.name, l.Entry.ID, err)
		}
		if err := b.line.Drop(l.Entry); err != nil {
			return err
		}
	}
	return disk.Remove(b.line.Path(intentFile))
}

func (l *landing) addNote(note string) {
	switch {
	case note == "":
	case l.Entry.Revert:
		l.Landed.Reverted.Notes = append(l.Landed.Reverted.Notes, note)
	default:
		l.Landed.Notes = append(l.Landed.Notes, note)
	}
}

func (b *branch) record(l landing) error {
	if l.Entry.OnLane != nil {
		t := l.Entry.OnLane.Clone()
		t.Landed = &l.Landed
		return b.line.Save(laneFile(t.ID), t)
	}

	// A record that is gone or damaged must not stop the queue. If it comes back, its work is found to be there.
	_, err := Record(b.queue, l.Entry.ID, l.Landed)
	if fault.Is(err, fault.NoSuchRun) || fault.Is(err, fault.CorruptRecord) {
		return nil
	}
	return err
}
