package supervise

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"fleetkit/lib/ask"
	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

const (
	shipInstructions = `You are working unattended, in a git worktree of your own. Stay on its branch and do not push. What you leave
in it is committed for you, and then checked in a fresh clone by somebody else. Do not weaken, skip or delete tests to get there.`

	scoutInstructions = `You are working unattended and read-only. Change nothing: your answer is the report, and somebody else will check it.`

	summaryInstructions = `End every answer with six lines, labelled "Outcome:", "Changed:", "Evidence:", "Tests:", "Unresolved:" and "Next:".
Write "none" after a label if there is nothing to say. If you cannot go on without an answer from a person, end instead with
one line that starts with "Question:".`
)

// page builds a prompt in Markdown.
type page struct{ parts []string }

func (p *page) add(format string, args ...any) {
	p.parts = append(p.parts, fmt.Sprintf(format, args...))
}

func (p *page) section(title string, lines ...string) {
	if text := strings.Join(lines, "\n"); text != "" {
		p.add("## %s\n\n%s", title, text)
	}
}

func (p *page) String() string { return strings.Join(p.parts, "\n\n") }

func bullets(c task.Contract) (lines []string) {
	for _, command := range c.Checks() {
		lines = append(lines, "- This command exits 0: "+command)
	}
	for _, statement := range c.Statements() {
		lines = append(lines, "- "+statement)
	}
	return lines
}

// nextPrompt is what the worker has yet to answer, among the first given messages of the inbox.
// It stays the same until a turn that answers it has ended.
func nextPrompt(t *task.Task, needs []*task.Task, given int) ask.Prompt {
	prompt := ask.Prompt{Purpose: task.Work}
	var p page
	if t.Run.Turns == 0 {
		p.add("%s", assignment(t, needs))
	}
	for _, m := range t.Run.Messages[min(t.Run.Answered, given):given] {
		if m.Raw {
			continue // It was a command for the harness, not a message for the model.
		}
		p.add("%s", m.Text)
		prompt.Fresh = prompt.Fresh || m.Fresh
		prompt.Purpose = cmp.Or(m.Purpose, prompt.Purpose)
	}
	prompt.Text = p.String()
	return prompt
}

// describe writes the part of the prompt that the designer and the worker share: the task itself.
func describe(t *task.Task, needs []*task.Task) *page {
	p := &page{}
	p.add("# Task\n\n%s", t.FullBrief())
	p.section("Done when", bullets(slices.Concat(t.DoneWhen, t.ProjectChecks()))...)
	p.section("Files that must not be changed or deleted", offLimits(t)...)
	for _, need := range needs {
		if need.Kind == task.Scout {
			p.section("The report of the earlier task "+need.ID, need.Run.Answer)
		}
	}
	return p
}

func offLimits(t *task.Task) []string {
	if t.Run.Project == nil {
		return t.Protected()
	}
	return append(t.Protected(), task.ProjectFile)
}

func assignment(t *task.Task, needs []*task.Task) string {
	p := describe(t, needs)
	p.section("A design to follow", t.Run.Design)
	if t.Kind == task.Scout {
		p.section("How to work", scoutInstructions, "", summaryInstructions)
	} else {
		p.section("How to work", shipInstructions, "", summaryInstructions)
	}
	return p.String()
}

// handover tells a new conversation what the old one knew. It leaves out the unanswered
// messages among the first given ones, because the prompt that follows it holds those.
func (s *supervisor) handover(t *task.Task, given int) string {
	if now, err := s.store.Load(s.id); err == nil {
		t = now
	}
	r := t.Run
	var p page
	if r.Turns > 0 {
		p.add("%s", assignment(t, s.needs(t)))
	}
	var milestones []string
	for _, m := range r.Milestones {
		if m.State == task.MilestoneDone {
			milestones = append(milestones, "- "+m.Title)
		}
	}
	p.section("Milestones that are done", milestones...)
	const recalled = 10
	answered := r.Messages[:r.Answered]
	deliveredMidTurn := r.Messages[given:max(given, r.Delivered)]
	earlier := slices.Concat(answered, deliveredMidTurn)
	for _, m := range earlier[max(0, len(earlier)-recalled):] {
		p.section("An earlier message to the worker", m.Text)
	}
	p.section("The worker's last answer", r.Answer)
	p.section("Files changed so far (see them with git diff "+r.BaseCommit+")", changedFiles(r)...)
	return p.String()
}

func changedFiles(r *task.Run) []string {
	const listed = 200
	worktree := git.At(r.Worktree)
	files, _ := worktree.Uncommitted(r.Leftovers) // If git fails, the agent can look for itself.
	committed, _ := worktree.Changes(r.BaseCommit, "HEAD")
	for _, c := range committed {
		files = append(files, c.Path)
	}
	slices.Sort(files)
	files = slices.Compact(files)
	if len(files) > listed {
		files = append(files[:listed], fmt.Sprintf("and %d more", len(files)-listed))
	}
	return files
}

func commitMessage(t *task.Task, purpose task.Purpose) string {
	const width = 72
	subject := t.Headline()
	if i := currentMilestone(t.Run); i >= 0 {
		subject = t.Run.Milestones[i].Title
	}
	subject, _, _ = strings.Cut(strings.TrimSpace(subject), "\n")
	subject = strings.Join(strings.FieldsFunc(subject, unprintable), " ")
	if purpose == task.Rework {
		subject = "Rework: " + subject
	}
	if runes := []rune(subject); len(runes) > width {
		subject = string(runes[:width-1]) + "…"
	}
	return fmt.Sprintf("%s\n\nFleet-Task: %s\n", cmp.Or(subject, t.ID), t.ID)
}

func unprintable(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
