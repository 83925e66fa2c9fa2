package runs

import (
	"context"
	"fmt"
	"strings"
	"time"

	"fleetkit/lib/harness"
	"fleetkit/lib/task"
)

// Follow calls fn for each event of a run's log, until over is true of its record.
func (s Store) Follow(ctx context.Context, id string, over func(*task.Task) bool, fn func(Logged) error) error {
	for log := s.Log(id); ; {
		t, err := s.Load(id) // first, so that the last reading has all that came before the end
		if err != nil {
			return err
		}
		if err := log.Read(fn); err != nil || over(t) {
			return err
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Readable returns the event as a person would read it, or "" if it tells them nothing.
// The text is the agent's, and is not yet safe for a terminal.
func (e Logged) Readable() string {
	const margin, outputLines = "\n                ", 6
	var label, text string
	switch {
	case e.Kind == harness.Started && e.Session == "":
		label, text = "start", fmt.Sprint("attempt ", e.Attempt)
	case e.Kind == harness.Text:
		label, text = "agent", e.Text
	case e.Kind == harness.Notice:
		label, text = "note", e.Text
	case e.Kind == harness.TurnEnd:
		label, text = "end", "the turn is over"
	case e.Kind == harness.Failed && e.Failure != nil:
		label, text = "failed", e.Failure.Message
	case e.Kind == harness.Retry && e.Failure != nil:
		label, text = "retry", e.Failure.Message
	case e.Kind == harness.ToolStart && e.Tool != nil:
		label, text = "tool", fmt.Sprintf("%s %.300s", e.Tool.Name, e.Tool.Input)
	case e.Kind == harness.ToolEnd && e.Tool != nil:
		if label = "result"; e.Tool.Failed {
			label = "error"
		}
		lines := strings.Split(strings.TrimSpace(e.Tool.Output), "\n")
		if cut := len(lines) - outputLines; cut > 1 {
			lines = append([]string{fmt.Sprintf("(%d earlier lines)", cut)}, lines[cut:]...)
		}
		text = strings.Join(lines, "\n")
	}
	if text = strings.TrimRight(text, " \t\r\n"); text == "" {
		return ""
	}
	return fmt.Sprintf("%s %-6s %s", e.At.Local().Format(time.TimeOnly), label, strings.ReplaceAll(text, "\n", margin))
}
