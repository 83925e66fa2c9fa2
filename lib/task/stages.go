package task

import (
	"reflect"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// Stages holds the keys that the stages of the pipe, from dispatch-resolve to control land, add.
type Stages struct {
	Route  *Route       `json:"route,omitzero"`
	Run    *Run         `json:"run,omitzero"`
	Audit  *Audit       `json:"audit,omitzero"`
	Landed *Landed      `json:"landed,omitzero"`
	InLine *InLine      `json:"landing_queue,omitzero"` // What control queue landings and land --dry-run add. It is never stored.
	DryRun *DryRun      `json:"dry_run,omitzero"`
	Sent   *Receipt     `json:"sent,omitzero"`  // What became of the message of control send. It is never stored.
	Error  *fault.Error `json:"error,omitzero"` // What stopped this pass through the pipe. It is never stored.
}

var stageKeys = jsonx.Keys(reflect.TypeFor[Stages]())

// Route is the decision of dispatch-resolve.
type Route struct {
	Status     RouteStatus    `json:"status"`
	Reason     string         `json:"reason"`
	Rule       int            `json:"rule,omitzero"`
	RuleText   string         `json:"rule_text,omitzero"` // its if, or else its when
	Tier       model.Tier     `json:"tier,omitzero"`
	Judge      string         `json:"judge,omitzero"` // the model that was asked, if one was
	Confidence *float64       `json:"confidence,omitzero"`
	Generation string         `json:"generation"`
	Chain      []model.Member `json:"chain"`
	Skipped    []model.Skip   `json:"skipped"`
	Ladder     *Ladder        `json:"ladder,omitzero"`
}

// RouteStatus says whether a task may be started.
type RouteStatus string

// Only a clear route is started.
const (
	Clear     RouteStatus = "clear"
	Ambiguous RouteStatus = "ambiguous"
	Escalate  RouteStatus = "escalate"
)

// DryRun is what spawn would start.
type DryRun struct {
	Harness    string   `json:"harness"`
	Model      string   `json:"model,omitzero"`
	Argv       []string `json:"argv"`
	Worktree   string   `json:"worktree"`
	Branch     string   `json:"branch"`
	BaseCommit string   `json:"base_commit"`
}
