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
	unsure := c.Home.State("remote", "unsure", fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q%s", c.Argv, input))))
	lock, err := disk.Acquire(ctx, path(c.Home, p.Task.ID)+".lock") // or one that is under way would pass for unsure
	if err != nil {
		return err
	}
	defer lock.Release()
	earlier, _ := os.ReadFile(unsure)
	key := cmp.Or(string(earlier), rand.Text())
	if err := disk.Write(unsure, []byte(key), disk.PrivateFile); err != nil {
		return err
	}
	err = c.call(ctx, key, bytes.NewReader(input), func(t *task.Task) {
		if t.ID == "" { // the command failed as a whole
			c.Task(t, nil)
		} else {
			c.Task(t, p.Restore(t))
		}
	})
	if err != nil {
		return err
	}
	return disk.Remove(unsure)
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
