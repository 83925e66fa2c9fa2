package review

import (
	"fmt"
	"strings"

	"fleetkit/lib/prompt"
	"fleetkit/lib/view"
)

// Digest describes in Markdown the items of f, which is all or a selection of it. What a task, an agent or a
// repository has written stays inside fences, where it links and mentions nothing.
func (d *Desk) Digest(f, all *view.Fleet) string {
	var b strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n\n", args...) }
	items := Items(f)
	say("# %s", Headline(f, all))

	var tallies []string
	for _, t := range view.Tallies(f.Runs) {
		tallies = append(tallies, fmt.Sprintf("%d %s", t.N, t.Text))
	}
	if len(tallies) > 0 {
		say("Runs: %s.", strings.Join(tallies, ", "))
	}
	if cost := view.Cost(f.Today); cost != "" {
		say("Spent today: %s.", cost)
	}
	if troubles := Troubles(f); len(troubles) > 0 {
		say("%s", prompt.Fence(strings.Join(troubles, "\n")))
	}

	for i, item := range items {
		say("## %d. `%s`: %s since %s", i+1, item.Key(), item.Need.What.Text, view.Clock(item.Need.Since))
		var lines facts
		lines.add("title", "", item.Need.Title)
		say("%s", prompt.Fence(aligned(append(lines, d.Facts(item)...))))
		say("%s", prompt.Fence(strings.Join(d.commands(item), "\n")))
	}
	return view.Plain(strings.TrimSuffix(b.String(), "\n"))
}

// Headline counts what needs a person in a selection, and does not let that pass for all.
func Headline(some, all *view.Fleet) string {
	headline := fmt.Sprintf("%d tasks need you", len(some.Needs))
	switch len(some.Needs) {
	case 0:
		headline = "Nothing needs you"
	case 1:
		headline = "1 task needs you"
	}
	if others := len(all.Needs) - len(some.Needs); others > 0 {
		headline += fmt.Sprintf(" in this selection (%d outside it)", others)
	}
	return headline
}

// Troubles lists what may hide items from a review, or keep runs from starting.
func Troubles(f *view.Fleet) []string {
	var troubles []string
	if paused := f.Paused(); paused != "" {
		troubles = append(troubles, paused)
	}
	for _, lane := range f.Lanes {
		if lane.State.Tone == view.Bad {
			troubles = append(troubles, fmt.Sprintf("lane %s is %s: %s", lane.Name, lane.State.Text, lane.Reason))
		}
	}
	return append(troubles, f.Problems...)
}

// commands are the one that a need asks for, and the one that shows its work.
func (d *Desk) commands(item Item) []string {
	commands := []string{item.Need.Command}
	for _, action := range d.Actions(item) {
		if action.Key == diffKey {
			commands = append(commands, action.Command)
		}
	}
	return commands
}

// aligned makes each text plain before the fence is chosen, or dropping a character could join two runs of backticks.
func aligned(all []view.Fact) string {
	const indent = "\n            "
	var lines []string
	for _, fact := range all {
		lines = append(lines, fmt.Sprintf("%-11s %s", fact.Name, strings.ReplaceAll(view.Plain(fact.Text), "\n", indent)))
	}
	return strings.Join(lines, "\n")
}
