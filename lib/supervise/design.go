package supervise

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"fleetkit/lib/ask"
	"fleetkit/lib/dispatch"
	"fleetkit/lib/prompt"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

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
	reply, err := asker.Turn(ctx, ask.Prompt{Text: prompt.Render("designer", describe(t, s.needs(t))), Purpose: task.Design})
	if err != nil {
		return nil, fmt.Errorf("designer: %w", err)
	}
	return s.update(func(r *task.Run) { r.Design = cmp.Or(strings.TrimSpace(reply.Text), "none") })
}
