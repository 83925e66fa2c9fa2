package job

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"fleetkit/lib/confine"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/proc"
	"fleetkit/lib/slurm"
	"fleetkit/lib/task"
)

// submission is one call of srun.
type submission struct {
	lease heldLease
	srun  *proc.Process
	input *os.File  // the writing end of its stdin
	said  proc.Tail // its stderr, which may be read once it is done

	begun   lease
	stopped atomic.Bool // We have asked it to end.
	cause   error       // This ended the wait for it, just as it began.
}

func (s *submission) name() string { return filepath.Base(s.lease.path) }

var errNotBegun = errors.New("the job has ended before its program began")

// submitUntilBegun submits a program again whenever its job leaves the queue without having run it.
func (j *Job) submitUntilBegun(ctx context.Context, cmd *exec.Cmd, settings *home.Settings) (*submission, error) {
	args := slices.Concat(settings.Slurm.Args, settings.Slurm.CheckArgs)
	if j.purpose == confine.Agent {
		args = slices.Concat(settings.Slurm.Args, settings.Slurm.AgentArgs)
	}
	terms := lease{Task: j.task, Dir: j.dir, Scratch: j.Scratch, Namespace: settings.Slurm.WantsNamespace()}
	var paused time.Duration // Only this counts towards giving up, so that time in the queue does not.
	for pause := time.Second; ; pause = min(2*pause, time.Minute) {
		s, err := j.submit(ctx, cmd, args, terms)
		if err != nil {
			return nil, err
		}
		if err = j.awaitBeginning(ctx, s); err == nil {
			err = s.feed(cmd.Stdin)
		}
		if err == nil {
			return s, nil
		}
		s.abandon()
		if !errors.Is(err, errNotBegun) {
			return nil, err
		}

		said := s.said.String()
		why := cmp.Or(slurm.Complaint(said), "its job was cancelled")
		switch {
		case strings.Contains(said, noLease):
			return nil, j.errNotShared(noLease)
		case slurm.IsRefusal(said):
			return nil, fault.Refuse(fault.Slurm, `Slurm refuses the job: %s; correct "slurm" in %s, and try it with control doctor`, why, j.home.Config("fleet.json"))
		case paused > settings.Recovery.GiveUp.D():
			return nil, fault.Fail(fault.GaveUp, "Slurm has begun no job for %s: %s", settings.Recovery.GiveUp.D(), why)
		}
		j.record(&task.Job{Pending: "to be submitted again, after " + why})
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pause):
			paused += pause
		}
	}
}

func (j *Job) submit(ctx context.Context, cmd *exec.Cmd, args []string, terms lease) (_ *submission, err error) {
	spawn, err := proc.Sibling("spawn")
	if err != nil {
		return nil, err
	}
	s := &submission{said: proc.Tail{Max: 1 << 10}}
	s.lease, err = takeLease(ctx, j.home, terms, string(j.purpose))
	if err != nil {
		return nil, err
	}
	if err := s.start(spawn, cmd, args); err != nil {
		return nil, errors.Join(err, s.lease.discard())
	}
	return s, nil
}

func (s *submission) start(spawn string, cmd *exec.Cmd, args []string) error {
	stderr := io.MultiWriter(&s.said, slurm.ProgramsLines{To: cmp.Or(cmd.Stderr, io.Discard)})
	if cmd.Stdout == cmd.Stderr {
		stderr = &s.said
	}
	warden := append([]string{spawn}, wardenArgs(s.lease.path, cmd)...)
	srun, err := slurm.Run(s.name(), cmd.Dir, cmd.Environ(), args, warden)
	if err != nil {
		return err
	}
	stdin, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	s.input = input
	srun.Stdin = stdin
	srun.Stdout = cmd.Stdout
	srun.Stderr = stderr
	s.srun, err = proc.Start(srun)
	if err != nil {
		return errors.Join(err, input.Close())
	}
	return nil
}

// awaitBeginning keeps the reason for the wait on the run's record meanwhile. A program that has
// begun is handed over even if ctx has ended, since srun cannot end until the caller reads its output.
func (j *Job) awaitBeginning(ctx context.Context, s *submission) error {
	var shown task.Job
	nextLook := time.Now().Add(time.Second)
	for pause := 5 * time.Millisecond; ; pause = min(pause*3/2, time.Second) {
		isDone := false
		select {
		case <-ctx.Done():
			s.cause = context.Cause(ctx)
			s.stop() // After this, a program that the lease does not show will never begin.
		case <-s.srun.Done():
			isDone = true
		case <-time.After(pause):
		}
		l, err := readLease(s.lease.path)
		switch {
		case err != nil:
			return err
		case l.hasBegun():
			s.begun = l
			s.srun.AskFirst(s.stop)
			return nil
		case s.cause != nil:
			return s.cause
		case isDone:
			return errNotBegun
		case time.Now().After(nextLook):
			if now := pending(ctx, j.home, s.name()); now != shown {
				j.record(&now)
				shown = now
			}
			if time.Since(j.freed) > freeInterval {
				j.freeMemory()
			}
			nextLook = time.Now().Add(queueLifetime)
		}
	}
}

// feed passes the program its input. That waits for its beginning, since a job that ends before then would take some along.
func (s *submission) feed(stdin io.Reader) error {
	source := io.NopCloser(cmp.Or[io.Reader](stdin, strings.NewReader("")))

	// A caller closes a file once its program has started, as it may with exec.Cmd.
	if file, isFile := stdin.(*os.File); isFile {
		copied, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return err
		}
		source = os.NewFile(uintptr(copied), file.Name())
	}
	go func() {
		defer source.Close()
		defer s.input.Close()
		_, _ = io.Copy(s.input, source) // A program need not read it all.
	}()
	return nil
}

// stop has the warden end the program. A signal to srun would kill the warden too, and leave no word of the ending.
func (s *submission) stop() {
	s.stopped.Store(true)
	s.lease.lock.Release()
}

// abandon ends a submission whose program is not to run.
func (s *submission) abandon() {
	s.stop()
	s.srun.Stop()
	_, _ = s.close() // What is left is an orphan, and is ended as one.
}

// relayed reports whether srun has ended as the program did, and so has passed on all its output.
func (s *submission) relayed(last lease) bool { return last.Status == proc.ExitCode(s.srun.Wait()) }

// close gives up the lease, and returns it as it was last. Srun must be done. It has ended its job
// only if the controller was up, so the job is cancelled all the same.
func (s *submission) close() (lease, error) {
	defer s.lease.duty.Release()
	s.input.Close()

	// It is read first, since an ending that comes after srun's has not had all its output passed on.
	last, readErr := readLease(s.lease.path)
	s.lease.lock.Release()
	fenced, err := retire(s.lease.path, time.Now())
	last.Fenced = fenced
	return last, cmp.Or(err, readErr)
}
