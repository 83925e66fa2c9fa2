package land

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// The trailers of the commits that a landing makes.
const (
	taskTrailer    = "Fleet-Task"
	revertTrailer  = "Fleet-Reverts"
	workerTrailer  = "Fleet-Model"
	auditorTrailer = "Fleet-Auditor"
)

// message words the commit of a member.
func (s *stack) message(m member, asMerge bool) string {
	t := m.task
	text := cmp.Or(t.Run.Message, t.Subjectline())
	trailers := slices.Concat([]string{taskTrailer + ": " + t.ID}, modelTrailers(t))
	switch {
	case m.Revert:
		text = s.revertMessage(t)
		trailers = []string{revertTrailer + ": " + t.ID}
	case asMerge && !m.Terms.MakesItsOwnCommits():
		text = fmt.Sprintf("Merge %s into %s", t.Run.Branch, m.Branch)
	}
	if m.Terms.Signoff {
		trailers = append(trailers, "Signed-off-by: "+s.committer().Committer())
	}
	return text + "\n\n" + strings.Join(trailers, "\n") + "\n"
}

// modelTrailers names each model that has done a turn of the work, and the one that approved it.
func modelTrailers(t *task.Task) (trailers []string) {
	add := func(key string, m model.Member) {
		trailer := key + ": " + strings.Join(strings.Fields(m.String()), " ")
		if !slices.Contains(trailers, trailer) {
			trailers = append(trailers, trailer)
		}
	}
	for _, a := range t.Run.Workers() {
		if a.Turns > 0 || a.Failure == nil {
			add(workerTrailer, a.Member)
		}
	}
	if t.Audit != nil && t.Audit.Auditor != nil {
		add(auditorTrailer, *t.Audit.Auditor)
	}
	return trailers
}
