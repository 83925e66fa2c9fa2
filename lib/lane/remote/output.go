package remote

import (
	"bytes"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/task"
)

// A forwarded command marks its lines of JSON, so that the caller can tell them from text,
// apply --jq to them, and see which tasks have been dealt with.
const (
	taskMark  = "\x1et"
	valueMark = "\x1ev"
)

// Mark returns the line that a forwarded command writes for v, which text encodes.
func Mark(v any, text []byte) []byte {
	mark := valueMark
	if _, ok := v.(*task.Task); ok {
		mark = taskMark
	}
	return fmt.Appendf(nil, "%s%s\n", mark, text)
}

// Output is where the caller's side of a forwarded command writes.
type Output struct {
	Text, Stderr io.Writer
	Value        func(any)
	// Task gets each task that the lane wrote, in this home's terms, or else the one that
	// was sent, with the reason why the lane has not dealt with it.
	Task func(*task.Task, error)
	Exit func(int)
}

// sorter is a writer that sorts a forwarded command's stdout into its three kinds.
type sorter struct {
	out     Output
	task    func(*task.Task)
	partial []byte
}

func (s *sorter) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if s.partial = append(s.partial, line...); line[len(line)-1] == '\n' {
			if err := s.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (s *sorter) flush() (err error) {
	line := s.partial
	s.partial = nil
	if text, ok := bytes.CutPrefix(line, []byte(taskMark)); ok {
		t := new(task.Task)
		if err := json.Unmarshal(text, t); err != nil {
			return fmt.Errorf("cannot read its answer: %w; install the same release on both", err)
		}
		s.task(t)
	} else if text, ok := bytes.CutPrefix(line, []byte(valueMark)); ok {
		s.out.Value(jsontext.Value(text))
	} else if len(line) > 0 {
		_, err = s.out.Text.Write(line)
	}
	return err
}
