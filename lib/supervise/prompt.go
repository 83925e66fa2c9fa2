package supervise

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/ask"
	"fleetkit/lib/git"
	"fleetkit/lib/prompt"
	"fleetkit/lib/task"
	"fleetkit/lib/workspace"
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

// conditions words a contract for the worker.
func conditions(c task.Contract) (lines []string) {
	for _, command := range c.Checks() {
		lines = append(lines, "This command exits 0: "+command)
	}
	return append(lines, c.Statements()...)
}

// nextPrompt is what the worker has yet to answer, among the first given messages of the inbox.
// It stays the same until a turn that answers it has ended.
func nextPrompt(t *task.Task, needs []*task.Task, given int) ask.Prompt {
	next := ask.Prompt{Purpose: task.Work}
	var p page
	if t.Run.Turns == 0 {
		p.add("%s", assignment(t, needs))
	}
	for _, m := range t.Run.Messages[min(t.Run.Answered, given):given] {
		if m.Raw {
			continue // It was a command for the harness, not a message for the model.
		}
		p.add("%s", m.Text)
		next.Fresh = next.Fresh || m.Fresh
		next.Purpose = cmp.Or(m.Purpose, next.Purpose)
	}
	next.Text = p.String()
	return next
}

// briefing is what the worker's and the designer's templates are filled in from.
type briefing struct {
	Brief      string
	DoneWhen   []string
	OffLimits  []string
	Reports    []*task.Task // the scouts that the task needs
	Milestones []milestoneBriefing
	Discarded  []task.Discarded
	Remarks    []string // They are told with the discarded work, whose conversation had them.
	Design     string
	Scout      bool
	OwnClone   bool
	Confined   bool
}

type milestoneBriefing struct {
	Title, Brief string
	DoneWhen     []string
}

func describe(t *task.Task, needs []*task.Task) briefing {
	b := briefing{
		OwnClone: !git.At(t.Run.Worktree).IsLinked(),
		Brief:    t.FullBrief(), DoneWhen: conditions(slices.Concat(t.DoneWhen, t.ProjectChecks())), OffLimits: offLimits(t),
		Design: t.Run.Design, Scout: t.Kind == task.Scout, Confined: t.Run.Confined != "",
		Discarded: t.Run.Discarded, Remarks: slices.Concat(t.Run.Remarks(), t.Run.Demands()),
	}
	for _, need := range needs {
		if need.Kind == task.Scout {
			b.Reports = append(b.Reports, need)
		}
	}
	for _, m := range t.Milestones {
		b.Milestones = append(b.Milestones, milestoneBriefing{m.Title, m.Brief, conditions(m.DoneWhen)})
	}
	return b
}

func offLimits(t *task.Task) []string {
	if t.Run.Project == nil {
		return t.Protected()
	}
	return append(t.Protected(), task.ProjectFile)
}

func assignment(t *task.Task, needs []*task.Task) string {
	return prompt.Render("worker", describe(t, needs))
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
	answered := r.Messages[r.LastDiscarded().Messages:r.Answered]
	deliveredMidTurn := r.Messages[given:max(given, r.Delivered)]
	earlier := slices.Concat(answered, deliveredMidTurn)
	for _, m := range earlier[max(0, len(earlier)-recalled):] {
		p.section("An earlier message to the worker", m.Text)
	}
	p.section("The worker's last answer", r.Answer)
	p.section("Files changed so far (see them with git diff "+r.BaseCommit+")", s.changedFiles(t)...)
	return p.String()
}

func (s *supervisor) changedFiles(t *task.Task) []string {
	const listed = 200

	// If git fails, the agent can look for itself.
	w, err := workspace.Open(s.store.Store, t)
	if err != nil {
		return nil
	}
	files, _ := w.ChangedFiles()
	if len(files) > listed {
		files = append(files[:listed], fmt.Sprintf("and %d more", len(files)-listed))
	}
	return files
}

func commitMessage(t *task.Task, purpose task.Purpose, answer string) string {
	// The worker's message is about all its work, so it suits only a first commit.
	if message := task.CommitMessage(answer); message != "" && t.Run.Turns == 0 {
		return fmt.Sprintf("%s\n\nFleet-Task: %s\n", message, t.ID)
	}
	subject := t.Headline()
	if i := currentMilestone(t.Run); i >= 0 {
		subject = t.Run.Milestones[i].Title
	}
	if purpose == task.Rework {
		subject = "Rework: " + subject
	}
	return fmt.Sprintf("%s\n\nFleet-Task: %s\n", cmp.Or(task.FitSubject(subject), t.ID), t.ID)
}
