// Package acp is our end of the Agent Client Protocol, version 1. It knows no particular CLI: what
// the protocol leaves open comes from the CLI's definition, as a Dialect.
//
// One process serves one turn. We greet the agent, open or resume a session, choose the model and
// the effort, and only then send the prompt. Whatever the agent reports before that is the replay
// of an old conversation, and is dropped. We offer no files and no terminal, so it uses its own.
//
// The agent's word that a turn has ended is not enough for a success. There must be an answer after
// the last tool call, and no error since the model last replied. Only the model's words and the
// agent's tool calls are signs of life.
package acp

import (
	"encoding/json"
	"regexp"

	"fleetkit/lib/home"
	"fleetkit/lib/model"
)

// Dialect is what one agent does where the protocol says nothing.
type Dialect struct {
	Capabilities json.RawMessage // what we tell it of ourselves
	Usage        home.Usage
	ModelID      *regexp.Regexp // its first group is the id within the agent's own name for a model

	// The command line has these already.
	ModelInArgs, EffortInArgs bool

	// Events reads a message of the agent, and Stderr a line that it has written there.
	Events, Stderr func(line []byte) []model.Event
}

// idOf returns the id by which users know a model that the agent has named.
func (d Dialect) idOf(value string) string {
	if d.ModelID == nil {
		return value
	}
	if m := d.ModelID.FindStringSubmatch(value); m != nil {
		return m[1]
	}
	return value
}
