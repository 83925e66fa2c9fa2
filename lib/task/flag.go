package task

import (
	"cmp"
	"slices"
	"strings"

	"fleetkit/lib/fault"
)

// Flag is something about a change that may be honest, and that somebody should weigh.
type Flag struct {
	Kind   string `json:"kind"`
	Path   string `json:"path"` // empty for a flag on the work as a whole
	Detail string `json:"detail,omitzero"`

	// Routine says that ordinary work raises it too, so that it holds nothing for a person.
	Routine bool `json:"routine,omitzero"`
}

// About says what the flag is on.
func (f Flag) About() string {
	if f.Path != "" && f.Detail != "" {
		return f.Path + " (" + f.Detail + ")"
	}
	return cmp.Or(f.Path, f.Detail)
}

func (f Flag) String() string { return f.Kind + ": " + f.About() }

// Held reports whether the stored plan leaves approved work for a person to land, as land.review asks.
func (t *Task) Held() bool { return t.whyHeld() != "" }

// HoldError says why the work is held, or is nil.
func (t *Task) HoldError() error {
	if !t.Held() {
		return nil
	}
	return fault.NeedPerson(fault.Held, "is held for review: %s; see audit-run %s --report and control diff %[2]s, then control land %[2]s", t.whyHeld(), t.ID)
}

func (t *Task) whyHeld() string {
	plan := t.Run.Finish
	awaitsLanding := plan != nil && plan.Land && t.Kind != Scout && t.Verdict() == Approved && !t.IsLanded()
	if !awaitsLanding || t.Audit.Overruled {
		return ""
	}
	if flags := t.FlagsToReview(); flags != "" {
		return "it is flagged " + flags
	}
	if t.Audit.ChecksOnly && len(t.Run.Demands()) > 0 {
		return "no auditor has judged whether the reason for its rejection is met"
	}
	if t.Project().Land.Review == ReviewAlways {
		return "land.review is always"
	}
	return ""
}

// FlagsToReview names the kinds of flag in the task's audit that its project wants a person to see.
func (t *Task) FlagsToReview() string {
	if review := t.Project().Land.Review; review != ReviewFlagged && review != ReviewAlways {
		return ""
	}
	var kinds []string
	for _, flag := range t.Audit.Flags {
		if !flag.Routine && !slices.Contains(kinds, flag.Kind) {
			kinds = append(kinds, flag.Kind)
		}
	}
	return strings.Join(kinds, ", ")
}
