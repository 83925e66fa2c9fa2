package tests

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

// TestRandomGraphs gives random dependencies, in random order, to two spawns at once. No
// task may start early, twice, or beyond jobs.
func TestRandomGraphs(t *testing.T) {
	t.Parallel()
	seeds := []uint64{0, 1, 2}
	if testing.Short() {
		seeds = []uint64{1}
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			const size = 12
			random, jobs := rand.New(rand.NewPCG(seed, 8)), int(seed)+1
			needs, lines := map[string][]string{}, make([]string, size)
			for i, at := range random.Perm(size) {
				id := fmt.Sprint("t", i)
				for earlier := range i {
					if random.IntN(5) == 0 {
						needs[id] = append(needs[id], fmt.Sprint("t", earlier))
					}
				}
				line, _ := jsonx.Marshal(task.Spec{ID: id, Brief: "x", Needs: needs[id]})
				lines[at] = string(line)
			}
			s := newSandbox(t)
			s.write("tasks.jsonl", strings.Join(lines, "\n"))
			// The agent sleeps, so that runs would overlap if the queue allowed it.
			s.agent(`echo "start $FLEET_TASK" >>"$WORK/log"; touch "$FLEET_TASK"; sleep 0.2; echo "end $FLEET_TASK" >>"$WORK/log"`, fmt.Sprint(`"jobs": `, jobs))
			s.sh(`spawn ../tasks.jsonl >/dev/null & spawn ../tasks.jsonl | control wait && wait $!`)

			log, err := os.ReadFile(s.path("log"))
			s.must(err)
			started, ended := map[string]bool{}, map[string]bool{}
			for line := range strings.Lines(string(log)) {
				event, id, _ := strings.Cut(strings.TrimSpace(line), " ")
				if event == "end" {
					ended[id] = true
					continue
				}
				if started[id] {
					t.Errorf("%s started twice", id)
				}
				started[id] = true
				if len(started)-len(ended) > jobs {
					t.Errorf("%s started beyond %d jobs", id, jobs)
				}
				for _, need := range needs[id] {
					if _, err := os.Stat(s.path("home/state/worktrees/" + id + "/" + need)); err != nil || !ended[need] {
						t.Errorf("%s started without the work of %s", id, need)
					}
				}
			}
			if len(ended) != size {
				t.Errorf("%d of %d tasks ended:\n%s", len(ended), size, log)
			}
		})
	}
}
