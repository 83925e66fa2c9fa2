package queue

import (
	"crypto/sha256"
	"encoding/hex"

	"fleetkit/lib/task"
)

// checkSlots counts the audits and landings that hold a slot, under each project's key and under wholeHome.
type checkSlots map[string]int

// wholeHome stands in the place of a project's key for the limit that all projects share.
const wholeHome = ""

// addPlan counts a stored plan against its project even if the run has no limit of its own, since
// one that was spawned later may have.
func (s checkSlots) addPlan(t *task.Task) {
	s[wholeHome]++
	s[projectKey(t)]++
}

func (s checkSlots) addTickets(names []string) {
	for _, name := range names {
		s[parseEntry(name).project]++
	}
}

// projectKey stands for a task's repository in the name of a file.
func projectKey(t *task.Task) string {
	sum := sha256.Sum256([]byte(t.RepoDir()))
	return hex.EncodeToString(sum[:8])
}

// limitedProject returns the key of the task's project if that has its own check_jobs, and else wholeHome.
func limitedProject(t *task.Task) string {
	if t.Project().CheckJobs == 0 {
		return wholeHome
	}
	return projectKey(t)
}
