package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"fleetkit/lib/confine"
	"fleetkit/lib/disk"
	"fleetkit/lib/git"
	"fleetkit/lib/home"
	"fleetkit/lib/job"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// jobTimeout is how long a trial may wait in Slurm's queue.
const jobTimeout = time.Minute

var errStillPending = errors.New("still pending")

// placement starts a small program as an agent would be started, and another as a check. It has
// findings only for a home with "slurm" or "wrap".
func placement(ctx context.Context, h *home.Home) (found []Finding) {
	settings, err := h.Settings()
	if err != nil || (settings.Slurm == nil && len(settings.Wrap) == 0) {
		return nil // The config check reports an error.
	}
	check := "wrap"
	if settings.Slurm != nil {
		check = "slurm"
	}
	repo, _ := git.At(".").Root() // Outside a repository, only the home is tried.
	for _, purpose := range []confine.Purpose{confine.Agent, confine.Check} {
		place, err := tryPlacement(ctx, h, purpose, repo)
		switch {
		case errors.Is(err, errStillPending):
			return append(found, Warning.of(check, "no job has begun within %s; see sinfo, and try again when the cluster has room", jobTimeout))
		case err != nil:
			return append(found, Problem.of(check, "%v", err))
		case repo == "":
			found = append(found, OK.of(check, "%s sees the home; run this in a repository to try that too", describe(place, purpose)))
		default:
			found = append(found, OK.of(check, "%s sees the home and %s", describe(place, purpose), repo))
		}
	}
	return found
}

func describe(place *task.Job, purpose confine.Purpose) string {
	if place == nil {
		return fmt.Sprintf("a trial %s", purpose)
	}
	return fmt.Sprintf("job %s, a trial %s on %s,", place.ID, purpose, place.Node)
}

// placementScript looks for the files that it is given, which are new, so that a directory of the same name does not pass.
const placementScript = `test -f "$0" || { echo "does not see the home"; exit 1; }
test -f "$1" || { echo "does not see the repository"; exit 1; }
echo >written || { echo "cannot write to its own directory"; exit 1; }
command -v git >/dev/null || { echo "finds no git on its PATH"; exit 1; }`

func tryPlacement(ctx context.Context, h *home.Home, purpose confine.Purpose, repo string) (*task.Job, error) {
	id := fmt.Sprint("doctor-", os.Getpid())
	dir := h.State("tmp", id)
	inHome := filepath.Join(dir, "trial")
	if err := disk.Touch(inHome); err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	inRepo := inHome
	if repo != "" {
		inRepo = filepath.Join(repo, ".fleet-"+id)
		if err := os.WriteFile(inRepo, nil, disk.PrivateFile); err != nil {
			return nil, err
		}
		defer os.Remove(inRepo)
	}

	output := &proc.Tail{Max: 300}
	cmd := exec.Command("/bin/sh", "-c", placementScript, inHome, inRepo)
	cmd.Dir = dir
	cmd.Stdout, cmd.Stderr = output, output
	policy := standInPolicy(h, id, dir, "")
	if err := policy.AddPrefix(cmd, purpose); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, jobTimeout, errStillPending)
	defer cancel()
	j := job.For(policy, purpose)
	p, err := j.Start(ctx, cmd)
	if err != nil {
		return nil, err
	}
	failure := p.WaitOrStop(ctx)
	if err := j.End(); err != nil || failure == nil {
		return j.Place(), err
	}
	return nil, fmt.Errorf("%s fails: %s (%v); it needs the home and the repository at the paths that they have here",
		describe(j.Place(), purpose), output.String(), failure)
}

// standInPolicy returns the policy that a run of that id would have.
func standInPolicy(h *home.Home, id, dir string, confined task.Confinement) confine.Policy {
	standIn := new(task.Task)
	standIn.ID = id
	standIn.Run = &task.Run{Confined: confined}
	return confine.For(h, standIn, dir)
}
