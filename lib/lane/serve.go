package lane

import (
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

const (
	keyName    = "FLEET_CALL_KEY"
	callerName = "FLEET_CALLER"
)

// Key returns the key of the call that started this process, if a call did. It also takes the
// key out of the environment, so that this process's children are not taken for the same call.
func Key() string {
	defer os.Unsetenv(keyName)
	return os.Getenv(keyName)
}

// Caller is Key for who made that call.
func Caller() task.Caller {
	defer os.Unsetenv(callerName)
	return task.Caller(os.Getenv(callerName))
}

// Serve carries out one call, on the lane's side. Writes to out must be safe for concurrent use.
func Serve(ctx context.Context, release string, in io.Reader, out io.Writer) error {
	ours, frames := hello{protocol, release}, newReceiver(in)
	if err := send(out, frame{Hello: &ours}); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	first, err := frames.next()
	if err != nil {
		return err
	}
	cmd, err := first.command(ctx, ours)
	if err != nil {
		return send(out, frame{Error: fault.From(err)})
	}
	stdin, err := cmd.StdinPipe()
	cmd.Stdout, cmd.Stderr = stream{w: out}, stream{w: out, stderr: true}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return send(out, frame{Error: fault.From(err)})
	}
	// Either of these ends when the caller has gone, and that ends the program.
	go func() {
		defer stop()
		feed(stdin, frames)
	}()
	go func() {
		defer stop()
		sendHeartbeats(ctx, out)
	}()
	_ = cmd.Wait() // The exit status is read below.

	// What an interrupted program has done is not known. No last frame is sent for one, so the
	// caller sees a broken connection.
	if ctx.Err() != nil {
		return ctx.Err()
	}
	exit := cmd.ProcessState.ExitCode()
	if exit < 0 || exit > 128 {
		return fault.Fail(fault.Killed, "%s was ended by a signal", cmd.Path)
	}
	return send(out, frame{Exit: &exit})
}

// command returns the program that a caller's first frame asks for.
func (f frame) command(ctx context.Context, ours hello) (*exec.Cmd, error) {
	switch {
	case f.Hello != nil && f.Hello.Protocol != protocol:
		return nil, mismatch(ours, *f.Hello)
	case f.Hello == nil, f.Start == nil, len(f.Start.Argv) == 0:
		return nil, fault.Refuse(fault.BadCall, "the call names no program; install the same release on both")
	}
	name := string(f.Start.Argv[0])
	if !slices.Contains(proc.Binaries, name) {
		return nil, fault.Refuse(fault.BadCall, "%.80q is not one of fleetkit's programs; install the same release on both", name)
	}
	path, err := proc.Sibling(name)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path)
	for _, arg := range f.Start.Argv[1:] {
		cmd.Args = append(cmd.Args, string(arg))
	}
	cmd.Env = os.Environ()
	if f.Start.Key != "" {
		cmd.Env = append(cmd.Env, keyName+"="+f.Start.Key)
	}
	if f.Start.Caller != task.Person {
		cmd.Env = append(cmd.Env, callerName+"="+string(f.Start.Caller))
	}
	if f.Start.Home != "" {
		cmd.Env = append(cmd.Env, "FLEET_HOME="+home.Expand(f.Start.Home))
	}
	// ssh starts in the user's home. Every kind of lane does so, so that a relative path means the same.
	cmd.Dir = os.Getenv("HOME")
	if _, err := os.Stat(cmd.Dir); err != nil {
		cmd.Dir = "/"
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd, nil
}

// feed passes the caller's input on until the caller goes. Only End closes it.
func feed(stdin io.WriteCloser, frames receiver) {
	for f, err := frames.next(); err == nil; f, err = frames.next() {
		_, _ = stdin.Write(f.Data) // A program need not read its input.
		if f.End {
			stdin.Close()
		}
	}
}

// sendHeartbeats tells the caller that the server is alive, until the caller no longer listens.
func sendHeartbeats(ctx context.Context, out io.Writer) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeat):
			if send(out, frame{}) != nil {
				return
			}
		}
	}
}
