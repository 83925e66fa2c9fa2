package acp

import (
	"path/filepath"
	"slices"

	"fleetkit/lib/disk"
	"fleetkit/lib/model"
)

type permissionOption struct{ OptionID, Kind string }

type permissionReply struct {
	Outcome outcome `json:"outcome"`
}

type outcome struct {
	Outcome  string `json:"outcome"`
	OptionID string `json:"optionId,omitzero"`
}

// askedPermission answers at once, from the run's level.
func (t *Turn) askedPermission(m message) []model.Event {
	asked := m.Params.ToolCall
	c := t.callOf(asked, true)
	c.merge(asked)
	events := t.start(c)
	why := t.objection(asked, c.Kind)
	switch {
	case t.aborted:
		t.Reply(m.ID, choose(m.Params.Options))
		return events
	case why == "":
		// An agent may write "always" into the user's settings, so that is the last resort.
		t.Reply(m.ID, choose(m.Params.Options, "allow_once", "allow_always"))
		return events
	}
	t.Reply(m.ID, choose(m.Params.Options, "reject_once"))
	t.denied = true
	t.refusals.Refuse(c.tool)
	return append(events, t.end(c, "denied: "+why, true)...)
}

// choose picks an option of the first kind that is offered, or else cancels the request.
func choose(options []permissionOption, kinds ...string) permissionReply {
	for _, kind := range kinds {
		if i := slices.IndexFunc(options, func(o permissionOption) bool { return o.Kind == kind }); i >= 0 {
			return permissionReply{outcome{"selected", options[i].OptionID}}
		}
	}
	return permissionReply{outcome{Outcome: "cancelled"}}
}

// objection says why a request is denied, or nothing. It may be for one step of a call of another kind.
func (t *Turn) objection(asked toolCall, callKind string) string {
	onlyLooks := func(kind string) bool { return kind == "read" || kind == "search" }
	edits := effects[callKind] == model.Edits || effects[asked.Kind] == model.Edits
	switch {
	case t.req.Permissions == model.Bypass:
		return ""
	case t.req.Permissions == model.ReadOnly:
		if !onlyLooks(callKind) || (asked.Kind != "" && !onlyLooks(asked.Kind)) {
			return "the turn is read-only"
		}
	case edits:
		for _, path := range t.pathsOf(asked) {
			if !isWithin(path, t.req.Dir) {
				return path + " is outside the workspace"
			}
		}
	}
	return ""
}

// pathsOf lists the files that a call names.
func (t *Turn) pathsOf(asked toolCall) (paths []string) {
	add := func(path string) {
		if path != "" && !filepath.IsAbs(path) {
			path = filepath.Join(t.dir, path)
		}
		if path != "" {
			paths = append(paths, filepath.Clean(path))
		}
	}
	for _, place := range t.calls[asked.ToolCallID].Locations {
		add(place.Path)
	}
	for _, diff := range asked.Content {
		add(diff.Path)
	}
	return paths
}

// isWithin follows links as far as the path exists.
func isWithin(path, dir string) bool {
	for path != filepath.Dir(path) {
		if real, err := filepath.EvalSymlinks(path); err == nil {
			path = real
		}
		if disk.Same(path, dir) {
			return true
		}
		path = filepath.Dir(path)
	}
	return false
}
