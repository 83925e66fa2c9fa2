// Package slurm is the one wrapper around srun, squeue and scancel. It knows a job by its name,
// which the caller chooses before there is an id.
package slurm

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"fleetkit/lib/proc"
)

// The variables in which a job's program is told where it runs.
const (
	JobVariable  = "SLURM_JOB_ID"
	NameVariable = "SLURM_JOB_NAME"
	NodeVariable = "SLURMD_NODENAME"
)

// Installed says which of Slurm's programs is missing, if one is.
func Installed() error {
	for _, name := range []string{"srun", "squeue", "scancel"} {
		if _, err := proc.Look(name); err != nil {
			return err
		}
	}
	return nil
}

// Run returns the command that runs a program as a job, in dir and with env, which travels with it.
// The user's arguments come after our defaults, so they win.
func Run(name, dir string, env, args, program []string) (*exec.Cmd, error) {
	path, err := proc.Look("srun")
	if err != nil {
		return nil, err
	}

	// Without --unbuffered, srun holds back a line until it is finished.
	ours := []string{"--quiet", "--unbuffered", "--nodes=1", "--ntasks=1", "--export=ALL", "--job-name=" + name, "--chdir=" + dir}
	cmd := exec.Command(path, slices.Concat(ours, args, []string{"--"}, program)...)
	cmd.Env = outsideAnyJob(env)
	return cmd, nil
}

// outsideAnyJob takes out what a job that we run inside has set. With it, srun would start a step
// of that job, sized like it, in place of a new one.
func outsideAnyJob(env []string) []string {
	isInJob := slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, JobVariable+"=") })
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		return isInJob && strings.HasPrefix(entry, "SLURM_") && !strings.HasPrefix(entry, "SLURM_CONF")
	})
}

// refusals are the words of srun, in lower case, for a request that no later try will mend.
var refusals = []string{
	"invalid", "srun --help", "configuration is not available", "can not be satisfied",
	"than permitted", "denied", "execve()", "configuration source", "unable to process configuration",
}

// IsRefusal reports whether what srun said of a job that never began is final. Anything else may
// pass: a controller that restarts, a node that is not yet known to be down, a limit on queued jobs.
func IsRefusal(stderr string) bool {
	said := strings.ToLower(stderr)

	// A job that is cancelled as it is granted its place has an invalid id or credential by the time of its launch.
	said = strings.NewReplacer("invalid job id", "", "invalid job credential", "").Replace(said)
	return slices.ContainsFunc(refusals, func(words string) bool { return strings.Contains(said, words) })
}

// ownLine returns the text of a line of srun's stderr, if that is Slurm's and not the program's.
func ownLine(line string) (text string, isSlurms bool) {
	program, text, _ := strings.Cut(line, ": ")
	return text, program == "srun" || strings.HasPrefix(program, "slurmstepd")
}

// ProgramsLines passes srun's stderr on without Slurm's own lines, which would be taken for the
// cause of a program's failure. Srun writes each of those in one piece.
type ProgramsLines struct{ To io.Writer }

func (w ProgramsLines) Write(p []byte) (int, error) {
	for line := range strings.Lines(string(p)) {
		if _, isSlurms := ownLine(line); isSlurms {
			continue
		}
		if _, err := io.WriteString(w.To, line); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// Complaint returns Slurm's own lines in srun's stderr, which also carries a program's, as one line.
func Complaint(stderr string) string {
	var said []string
	for line := range strings.Lines(stderr) {
		if text, isSlurms := ownLine(line); isSlurms {
			said = append(said, strings.Trim(strings.TrimPrefix(text, "error: "), "* \r\n"))
		}
	}
	return strings.Join(slices.Compact(said), "; ")
}

// Job is one row of the queue.
type Job struct {
	ID     string
	Reason string // why it is pending, if Slurm has said
}

// Queue returns a listing of this user's jobs, for Find.
func Queue(ctx context.Context) (string, error) {
	return ask(ctx, "squeue", "--noheader", ownJobs(), "--format=%j|%i|%r")
}

// Find returns the job of that name in a listing. It keeps no other, since each of hundreds of processes looks for its own.
func Find(listing io.Reader, name string) Job {
	const noReason = "None"
	prefix := []byte(name + "|")
	for lines := bufio.NewScanner(listing); lines.Scan(); {
		if row, found := bytes.CutPrefix(lines.Bytes(), prefix); found {
			id, reason, _ := strings.Cut(string(row), "|")
			if reason == noReason {
				reason = ""
			}
			return Job{ID: id, Reason: reason}
		}
	}
	return Job{}
}

// Cancel ends the job of that name, if there is one.
func Cancel(ctx context.Context, name string) error {
	_, err := ask(ctx, "scancel", "--quiet", ownJobs(), "--name="+name)
	return err
}

func ownJobs() string { return "--user=" + strconv.Itoa(os.Getuid()) }

// patience is longer than the nine seconds after which these programs give up on a controller that is down.
const patience = 15 * time.Second

func ask(ctx context.Context, program string, args ...string) (string, error) {
	path, err := proc.Look(program)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, args...)

	// These are a person's defaults, such as a partition to look in or a wish to be asked first.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "SQUEUE_") || strings.HasPrefix(entry, "SCANCEL_")
	})
	stderr := proc.Tail{Max: 1 << 10}
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", program, err, stderr.String())
	}
	return string(out), nil
}
