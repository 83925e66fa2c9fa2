package home

import (
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/jsonx"
)

// Harness defines an agent CLI, or with Command alone says where a built-in one is installed.
type Harness struct {
	Command     string   `json:"command"`
	Headless    Argv     `json:"headless"`
	ACP         Argv     `json:"acp"` // in place of Headless, for a CLI that speaks the Agent Client Protocol
	Interactive Argv     `json:"interactive"`
	ReadOnly    Argv     `json:"read_only"` // added for permissions: read-only
	Bypass      Argv     `json:"bypass"`    // added for permissions: bypass
	Resume      Argv     `json:"resume"`    // added to continue the conversation {session}
	Events      string   `json:"events"`    // jq from one line of output to events
	Catalog     *Catalog `json:"catalog"`
	TTY         bool     `json:"tty"` // give it a terminal although it is headless

	Writable jsonx.List[string] `json:"writable"` // what it must write to when it is confined

	// Only beside ACP.
	CancelForgets bool               `json:"cancel_forgets"` // session/cancel drops the turn from its history
	Isolated      Argv               `json:"isolated"`       // added for an auditor
	Env           map[string]string  `json:"env"`
	EnvFiles      jsonx.List[string] `json:"env_files"` // the user's .env files, which it skips when isolated
	Files         map[string]string  `json:"files"`     // written under {scratch}
	Capabilities  jsontext.Value     `json:"capabilities"`
	ModelID       string             `json:"model_id"` // a pattern that finds the id in its name for a model
	Usage         Usage              `json:"usage"`
	Stderr        string             `json:"stderr"` // jq from one line of stderr to events

	// For an interactive harness: the patterns that its screen matches when it is idle or blocked,
	// and the keys that interrupt its turn.
	Idle      string `json:"idle"`
	Blocked   string `json:"blocked"`
	Interrupt string `json:"interrupt"`
}

// Argv is a command line template. A group of words is dropped when a placeholder in it is empty.
type Argv []jsonx.List[string]

// Catalog says how to list a harness's models.
type Catalog struct {
	Argv    []string `json:"argv"`
	JQ      string   `json:"jq"`
	Partial bool     `json:"partial"` // the harness also runs models that it does not list
}

// Usage says what the figures of an ACP agent mean. The protocol does not.
type Usage struct {
	Tokens        Tokens `json:"tokens"`         // empty when that is not known
	Calls         bool   `json:"calls"`          // each usage_update gives the tokens of one call
	ThoughtsApart bool   `json:"thoughts_apart"` // the output and the total leave out the thoughts
	Cost          bool   `json:"cost"`           // a usage_update gives the session's dollars
}

// Tokens says where an ACP agent's tokens are counted.
type Tokens string

// The places.
const (
	TokensOfTurn     Tokens = "turn"   // a prompt's reply has all the tokens of that prompt
	TokensInTotal    Tokens = "total"  // it has all since the process started
	TokensFromEvents Tokens = "events" // the events expression gives them
)
