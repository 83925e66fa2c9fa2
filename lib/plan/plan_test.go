package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"fleetkit/lib/task"
)

const sample = `{"defaults": {"setup": "make deps"}, "goals": [
 {"id": "search", "title": "Search", "sprints": [{"id": "one", "title": "Sprint one", "features": [
  {"id": "ui", "title": "Page", "phase": "front", "tasks": [
   {"id": "box", "title": "Box", "difficulty": "easy", "needs": ["query"]},
   {"id": "hint", "title": "Hint", "difficulty": "easy"}]},
  {"id": "api", "title": "API", "phase": "back", "done_when": [{"run": "api-test"}], "tasks": [
   {"id": "query", "title": "Query", "difficulty": "moderate", "needs": ["index"]},
   {"id": "index", "title": "Index", "difficulty": "easy", "done_when": ["It indexes"], "subtasks": [
    {"id": "scan", "title": "Scan", "done_when": [{"run": "scan-test"}]},
    {"id": "store", "title": "Store", "difficulty": "difficult"}]}]}]}]},
 {"id": "docs", "title": "Docs", "tasks": [{"id": "guide", "title": "Guide", "needs": "ui"}]}]}`

func cutSample(t *testing.T, level Level) Cut {
	t.Helper()
	p, err := Parse("plan.json", []byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	cut, err := p.Cut(level)
	if err != nil {
		t.Fatal(err)
	}
	return cut
}

func outline(t *task.Task) string {
	var milestones []string
	for _, m := range t.Milestones {
		milestones = append(milestones, m.Title)
	}
	return fmt.Sprintf("%s %s %v %v", t.ID, t.Difficulty, t.Needs, milestones)
}

func TestCut(t *testing.T) {
	for level, want := range map[Level][]string{
		Subtask: {"scan easy [] []", "store difficult [scan] []", "query moderate [scan store] []", "box easy [query] []", "hint easy [] []", "guide  [box hint] []"},
		Task:    {"index difficult [] [Scan Store]", "query moderate [index] []", "box easy [query] []", "hint easy [] []", "guide  [box hint] []"},
		Feature: {"api difficult [] [Index Query]", "ui easy [api] [Box Hint]", "guide  [ui] []"},
		Sprint:  {"one difficult [] [Index Query Box Hint]", "guide  [one] []"},
		Goal:    {"search difficult [] [Index Query Box Hint]", "docs  [search] [Guide]"},
	} {
		var got []string
		for _, unit := range cutSample(t, level).Tasks {
			got = append(got, outline(unit))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", level, got, want)
		}
	}
}

func TestCutByPhaseAndOff(t *testing.T) {
	phases := cutSample(t, Phase).Tasks
	if len(phases) != 3 || *phases[0].Plan != (task.Place{Goal: "Search", Phase: "back"}) || !slices.Equal(phases[1].Needs, []string{phases[0].ID}) {
		t.Errorf("by phase: %s, %s", outline(phases[0]), outline(phases[1]))
	}
	if whole := cutSample(t, Off).Tasks; len(whole) != 1 || len(whole[0].Milestones) != 5 {
		t.Errorf("off: %d units, the first %s", len(whole), outline(whole[0]))
	}
}

func TestNoClauseIsLostAtAnyLevel(t *testing.T) {
	for _, level := range levels {
		var got []string
		for _, unit := range cutSample(t, level).Tasks {
			got = slices.Concat(got, unit.Contract().Checks(), unit.Contract().Statements())
			if unit.Setup != "make deps" {
				t.Errorf("%s: %s lacks the defaults", level, unit.ID)
			}
		}
		slices.Sort(got)
		if !slices.Equal(got, []string{"It indexes", "api-test", "scan-test"}) {
			t.Errorf("%s: clauses %q", level, got)
		}
	}
}

func TestCosts(t *testing.T) {
	want := []string{"one: these 2 easy tasks run on the difficult tier: box, hint", "one: this moderate task runs on the difficult tier: query"}
	if got := cutSample(t, Sprint).Costs; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`{"title": "G"}`:                               `"G" holds no tasks`,
		`{"title": "G", "tasks": [{}]}`:                `task 1 of "G" has no "title"`,
		`{"title": "G", "taks": []}`:                   `the nearest known one is "tasks"`,
		`{"title": "G", "subtasks": [{"title": "S"}]}`: `cannot hold subtasks`,
		`{"title": "G", "tasks": [{"id": "abc", "title": "A"}, {"title": "B", "needs": ["abd"]}]}`:                    `nearest: abc`,
		`{"title": "G", "tasks": [{"id": "a", "title": "A"}, {"id": "a", "title": "B"}]}`:                             `both have the id "a"`,
		`{"title": "G", "tasks": [{"title": "A"}, {"title": "A"}]}`:                                                   `"A" stands twice`,
		`{"title": "G", "defaults": {"needs": []}, "tasks": [{"title": "A"}]}`:                                        `defaults has "needs"`,
		`{"title": "G", "tasks": [{"id": "a", "title": "A", "needs": "b"}, {"id": "b", "title": "B", "needs": "a"}]}`: `a -> b -> a`,
		`{"title": "G", "features": [
		  {"id": "f", "title": "F", "tasks": [{"id": "a", "title": "A"}, {"title": "C", "needs": "b"}]},
		  {"id": "g", "title": "G", "tasks": [{"id": "b", "title": "B", "needs": "a"}]}]}`: `f -> g -> f; choose a finer`,
	} {
		p, err := Parse("plan.json", []byte(text))
		if err == nil {
			_, err = p.Cut(Feature)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
