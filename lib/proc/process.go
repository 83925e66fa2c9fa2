// Package proc starts programs so that nothing they leave behind outlives them.
//
// A started program gets a session of its own and a mark in its environment. Its family is found
// by ancestry, by session, by the mark, and on Linux by adopting orphans or on macOS by remembering
// descendants. When the program exits or is stopped, the family gets TERM and after Grace KILL, and
// only then is Done closed. A process is signalled only after its start time is checked, since its
// pid may have been reused.
package proc

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Process is a started program with everything that descends from it.
type Process struct {
	family Family
	seen   descendants
	ending sync.Once
	done   chan struct{}
	err    error

	askToEnd func()
}

// Start runs cmd in a session of its own and marks its environment. When the program
// exits, whatever it left running is ended.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{family: Family{Mark: rand.Text()}, done: make(chan struct{})}
	cmd.Env = append(without(cmd.Environ(), detachedName), markEntry(p.family.Mark))
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	cmd.WaitDelay = time.Second // Otherwise Wait could hang on a stdin that nobody reads.

	var out outputs
	if err := out.connect(cmd); err != nil {
		return nil, err
	}
	err := own.start(cmd)
	out.closeWriters()
	if err != nil {
		return nil, err
	}
	if info, ok := inspect(cmd.Process.Pid); ok {
		p.family.Roots = []ID{info.ID}
	}
	p.family.session = cmd.Process.Pid
	if hidesMarks {
		go p.seen.follow(p.family, time.Tick(time.Second), p.done)
	}
	go func() {
		defer close(p.done)
		p.err = cmd.Wait()
		if errors.Is(p.err, exec.ErrWaitDelay) {
			p.err = nil
		}
		p.end()
		own.finish(cmd.Process.Pid)
		out.drain()
	}()
	return p, nil
}

// Run is Start and Wait. If ctx ends first, the program is stopped and the cause returned.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	p, err := Start(cmd)
	if err != nil {
		return err
	}
	return p.WaitOrStop(ctx)
}

// WaitOrStop is Wait. If ctx ends first, the program is stopped and the cause returned.
func (p *Process) WaitOrStop(ctx context.Context) error {
	select {
	case <-p.Done():
		return p.Wait()
	case <-ctx.Done():
		p.Stop()
		return context.Cause(ctx)
	}
}

// Roots identifies the program, for a Sweep by whoever outlives the caller.
func (p *Process) Roots() []ID { return p.family.Roots }

// Members lists the program and its descendants, as they are now.
func (p *Process) Members() []ID { return p.seen.addTo(p.family).Members() }

// Done is closed once the program and its descendants are gone and its output is written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done and returns what exec.Cmd.Wait did.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// AskFirst makes Stop call ask, and send signals only if the program has not ended some time after that.
// It is for a program that has work elsewhere to end.
func (p *Process) AskFirst(ask func()) { p.askToEnd = ask }

// Stop ends the program and its descendants, and waits for Done.
func (p *Process) Stop() {
	if p.askToEnd != nil && !p.isDone() {
		p.askToEnd()
		select {
		case <-p.done:
		case <-time.After(2 * Grace):
		}
	}
	p.end()
	<-p.done
}

func (p *Process) isDone() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *Process) end() {
	p.ending.Do(func() {
		// A look at every process of the machine takes longer than many a program does.
		if own.mayHaveDescendants() {
			p.seen.addTo(p.family).Sweep()
		}
	})
}

// ExitCode returns a program's status as a shell would report it, given the error from Wait.
// It is -1 when the program did not run.
func ExitCode(err error) int {
	exit, ok := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return 0
	case !ok:
		return -1
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return exit.ExitCode()
}

// outputs copies a program's output. exec.Cmd would do so too, but its Wait then lasts
// until every descendant has closed the pipe, and we must sweep before that can happen.
type outputs struct {
	readers, writers []*os.File
	copies           sync.WaitGroup
	draining         atomic.Bool
}

func (o *outputs) connect(cmd *exec.Cmd) (err error) {
	shared := cmd.Stdout == cmd.Stderr
	cmd.Stdout, err = o.pipeTo(cmd.Stdout)
	if err != nil {
		return err
	}
	if shared { // One pipe keeps the two streams in order.
		cmd.Stderr = cmd.Stdout
		return nil
	}
	cmd.Stderr, err = o.pipeTo(cmd.Stderr)
	if err != nil {
		o.closeWriters()
	}
	return err
}

func (o *outputs) pipeTo(dst io.Writer) (io.Writer, error) {
	if _, isFile := dst.(*os.File); isFile || dst == nil {
		return dst, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o.readers = append(o.readers, r)
	o.writers = append(o.writers, w)
	o.copies.Go(func() {
		defer r.Close()
		buf := make([]byte, 16<<10)
		for {
			if o.draining.Load() {
				limitNextRead(r)
			}
			n, readErr := r.Read(buf)
			if _, err := dst.Write(buf[:n]); err != nil || readErr != nil {
				return
			}
		}
	})
	return w, nil
}

func (o *outputs) closeWriters() {
	for _, w := range o.writers {
		w.Close()
	}
}

// drain waits for the rest of the output, but not for a process that escaped the sweep.
func (o *outputs) drain() {
	o.draining.Store(true)
	for _, r := range o.readers {
		limitNextRead(r)
	}
	o.copies.Wait()
}

func limitNextRead(r *os.File) { _ = r.SetReadDeadline(time.Now().Add(time.Second)) }
