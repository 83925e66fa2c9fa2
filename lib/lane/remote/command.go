package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/lane"
	"fleetkit/lib/task"
)

// Command is a command of ours, to be run on a lane in place of this home.
type Command struct {
	Home *home.Home
	Lane *lane.Lane
	Argv []string
	Output
}

// Once runs the command for the one task that its arguments name. Its key is kept until its
// outcome is known, so that the lane can tell a repeat from a second command.
func (c Command) Once(ctx context.Context, p *Pointer, stdin io.Reader) (err error) {
	var input []byte
	if stdin != nil {
		if input, err = io.ReadAll(stdin); err != nil {
			return err
		}
	}
	fingerprint := sha256.Sum256(fmt.Appendf(nil, "%q%s", c.Argv, input))
	keyFile := c.Home.State("remote", "unsure", fmt.Sprintf("%.8x", fingerprint))
	// Without the lock, the same command under way elsewhere would be taken for one that was cut.
	lock, err := disk.Acquire(ctx, path(c.Home, p.Task.ID)+".lock")
	if err != nil {
		return err
	}
	defer lock.Release()
	earlier, _ := os.ReadFile(keyFile)
	key := cmp.Or(string(earlier), rand.Text())
	if err := disk.Write(keyFile, []byte(key), disk.PrivateFile); err != nil {
		return err
	}
	err = c.call(ctx, key, bytes.NewReader(input), func(t *task.Task) {
		if t.ID == "" { // The command failed as a whole.
			c.Task(t, nil)
		} else {
			c.Task(t, p.Restore(t))
		}
	})
	if err != nil {
		return err
	}
	return disk.Remove(keyFile)
}

func (c Command) call(ctx context.Context, key string, stdin io.Reader, answer func(*task.Task)) error {
	stdout := &sorter{out: c.Output, task: answer}
	exit, err := c.Lane.Run(ctx, lane.Call{Argv: c.Argv, Key: key, Stdin: stdin, Stdout: stdout, Stderr: c.Stderr})
	if err != nil {
		return err
	}
	c.Exit(exit)
	return stdout.flush()
}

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

// sorter is a writer that sorts the lines of a forwarded command's stdout into tasks, other JSON
// values and text.
type sorter struct {
	out     Output
	task    func(*task.Task)
	partial []byte
}

func (s *sorter) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		s.partial = append(s.partial, line...)
		if !bytes.HasSuffix(line, []byte("\n")) {
			continue
		}
		if err := s.flush(); err != nil {
			return 0, err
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
