package supervise

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"fleetkit/lib/ask"
	"fleetkit/lib/dispatch"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

const designInstructions = `Do not carry this task out, and change nothing. Read the repository, then write a design for the agent who will:
the approach, the files to change and in what order, the risks, and how to test the result. Your answer is given to it as it stands.`

// design asks the designer chain, or else the task's own, how the work should be done.
func (s *supervisor) design(ctx context.Context, t *task.Task) (*task.Task, error) {
	asker, err := s.asker(t, t.Route.Chain)
	if err != nil {
		return nil, err
	}
	if chain := asker.Generation.Dispatch.Designer; len(chain) > 0 {
		router, err := dispatch.New(s.store.Home, dispatch.Options{Notice: s.journal.Note})
		if err == nil {
			asker.Chain, _, err = router.Resolve(ctx, asker.Generation, chain)
		}
		if err != nil {
			return nil, fmt.Errorf("designer: %w", err)
		}
	}
	asker.ReadOnly = true
	asker.Scratch = s.store.Dir(s.id, "designer")
	if _, err := s.apply(nil, lifecycle.Work{}); err != nil {
		return nil, err
	}
	p := describe(t, s.needs(t))
	for _, m := range t.Milestones {
		p.section("Milestone: "+m.Title, append([]string{cmp.Or(m.Brief, m.Title)}, bullets(m.DoneWhen)...)...)
	}
	p.section("Your part: the design", designInstructions)
	reply, err := asker.Turn(ctx, ask.Prompt{Text: p.String(), Purpose: task.Design})
	if err != nil {
		return nil, fmt.Errorf("designer: %w", err)
	}
	return s.update(func(r *task.Run) { r.Design = cmp.Or(strings.TrimSpace(reply.Text), "none") })
}
