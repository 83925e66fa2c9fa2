package runs

import (
	"context"
	"fmt"
	"strings"
	"time"

	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// Follow calls fn for each event of a run's log, until over is true of its record.
func (s Store) Follow(ctx context.Context, id string, over func(*task.Task) bool, fn func(Logged) error) error {
	for log := s.Log(id); ; {
		// The record is read before the log, so that the last reading of the log is complete.
		t, err := s.Load(id)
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

// Words returns a word for the event and its text, which is empty if it tells a person nothing.
// The text is the agent's, and is not yet safe for a terminal.
func (e Logged) Words() (label, text string) {
	switch {
	case e.Kind == model.Started && e.Session == "":
		label, text = "start", fmt.Sprint("attempt ", e.Attempt)
	case e.Kind == model.Text:
		label, text = "agent", e.Text
	case e.Kind == model.Notice:
		label, text = "note", e.Text
	case e.Kind == model.TurnEnd:
		label, text = "end", "the turn is over"
	case e.Kind == model.Failed && e.Failure != nil:
		label, text = "failed", e.Failure.Message
	case e.Kind == model.Retry && e.Failure != nil:
		label, text = "retry", e.Failure.Message
	case e.Kind == model.ToolStart && e.Tool != nil:
		label, text = "tool", e.Tool.Name+" "+e.Tool.Input
	case e.Kind == model.ToolEnd && e.Tool != nil:
		label, text = "result", strings.TrimSpace(e.Tool.Output)
		if e.Tool.Failed {
			label = "error"
		}
	}
	return label, strings.TrimRight(text, " \t\r\n")
}

// Readable is Words as lines of a log, with long tool calls and results cut.
func (e Logged) Readable() string {
	const margin, outputLines = "\n                ", 6
	label, text := e.Words()
	switch lines := strings.Split(text, "\n"); {
	case text == "":
		return ""
	case e.Kind == model.ToolStart:
		text = fmt.Sprintf("%.300s", text)
	case e.Kind == model.ToolEnd && len(lines) > outputLines+1:
		cut := len(lines) - outputLines
		text = fmt.Sprintf("(%d earlier lines)\n%s", cut, strings.Join(lines[cut:], "\n"))
	}
	return fmt.Sprintf("%s %-6s %s", e.At.Local().Format(time.TimeOnly), label, strings.ReplaceAll(text, "\n", margin))
}
