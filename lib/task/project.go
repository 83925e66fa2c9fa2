package task

import (
	"slices"

	"fleetkit/lib/jsonx"
)

// ProjectFile is the file, at the top of a repository, with the settings that all its tasks share.
const ProjectFile = ".fleet.json"

// Project is what the project file says. A run keeps it as it was at spawn, and it is no part of
// the task's identity, so an edit of the file neither changes a run nor makes it another task.
type Project struct {
	Checks       jsonx.List[string] `json:"checks,omitempty"`
	Setup        string             `json:"setup,omitzero"`
	Copy         jsonx.List[string] `json:"copy,omitempty"`
	Protect      jsonx.List[string] `json:"protect,omitempty"`
	CheckTimeout jsonx.Duration     `json:"check_timeout,omitzero"`
	CheckJobs    int                `json:"check_jobs,omitzero"`
	FreshBase    bool               `json:"fresh_base,omitzero"`
	Confine      bool               `json:"confine,omitzero"`
	Land         Landing            `json:"land,omitzero"`
}

// Landing is how a project's work reaches its branches.
type Landing struct {
	Style   Style  `json:"style,omitzero"`
	Signoff bool   `json:"signoff,omitzero"`
	Sign    bool   `json:"sign,omitzero"`
	Hooks   bool   `json:"hooks,omitzero"`
	Push    bool   `json:"push,omitzero"`
	Review  Review `json:"review,omitzero"`
}

// MakesItsOwnCommits reports whether each landing needs a commit that is made for it, and not just the worker's.
func (l Landing) MakesItsOwnCommits() bool {
	return l.Style == Squash || l.Signoff || l.Sign || l.Hooks
}

// Style is the shape that landings give a branch's history. Unset, it is Merge.
type Style string

// The values of land.style.
const (
	Merge  Style = "merge"
	Squash Style = "squash"
)

// UnmarshalText accepts the two styles.
func (s *Style) UnmarshalText(text []byte) error { return jsonx.OneOf(s, text, Merge, Squash) }

// Review says which approved work a stored plan holds for a person. Unset, it holds none.
type Review string

// The values of land.review.
const (
	ReviewNever   Review = "never"
	ReviewFlagged Review = "flagged"
	ReviewAlways  Review = "always"
)

// UnmarshalText accepts the three values.
func (r *Review) UnmarshalText(text []byte) error {
	return jsonx.OneOf(r, text, ReviewNever, ReviewFlagged, ReviewAlways)
}

// Project returns the settings that the task's run has from its repository. It may have none.
func (t *Task) Project() Project {
	if t.Run == nil || t.Run.Project == nil {
		return Project{}
	}
	return *t.Run.Project
}

// SameProject reports whether the runs of two tasks have the same settings from their repositories.
func (t *Task) SameProject(other *Task) bool { return sameJSON(t.Project(), other.Project()) }

// ProjectChecks returns the project's checks as clauses. A scout has none, since it changes nothing.
func (t *Task) ProjectChecks() Contract {
	if t.Kind == Scout {
		return nil
	}
	var checks Contract
	for _, command := range t.Project().Checks {
		checks = append(checks, Clause{Run: command})
	}
	return checks
}

// Contract returns everything that must hold at the end: each milestone's done_when, then the
// task's, and then the project's checks.
func (t *Task) Contract() Contract {
	var all Contract
	for _, m := range t.Milestones {
		all = append(all, m.DoneWhen...)
	}
	return slices.Concat(all, t.DoneWhen, t.ProjectChecks())
}

// OwnsCheck reports whether a command is one of the task's own checks, and not only the project's.
func (t *Task) OwnsCheck(command string) bool {
	inMilestone := func(m Milestone) bool { return slices.Contains(m.DoneWhen, Clause{Run: command}) }
	return slices.Contains(t.DoneWhen, Clause{Run: command}) || slices.ContainsFunc(t.Milestones, inMilestone)
}

// Protected returns the globs of the files that the worker may not change: the task's and the project's.
func (t *Task) Protected() []string { return slices.Concat(t.Protect, t.Project().Protect) }

// SetupCommand returns the task's setup, even an empty one, or else the project's.
func (t *Task) SetupCommand() string {
	if t.Has("setup") {
		return t.Setup
	}
	return t.Project().Setup
}

// CopyPatterns returns the task's copy, even an empty one, or else the project's.
func (t *Task) CopyPatterns() []string {
	if t.Has("copy") {
		return t.Copy
	}
	return t.Project().Copy
}
