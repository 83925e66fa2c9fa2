// Package harness drives agent CLIs. Nothing outside the folders below it names one.
//
// An Adapter, in a folder of its own, knows one CLI: how to start it, and how to turn its output into
// model.Event values. It starts nothing and writes nothing itself. Package registry lists the adapters.
//
// Harness.Open runs a turn headless, with one process for each turn. Terminal.Open runs it in the
// CLI's own interface, where one process takes many turns and a person may type too.
//
// Either way a turn has exactly one last event, TurnEnd or Failed, and after a failure its channel
// is closed only when no process of the harness is left. A failure holds what the harness reported,
// never what the agent said or read. A turn is not over while a message that we sent has not been
// echoed. A harness that a signal from outside has ended fails with model.Signalled, whatever exit
// status it chooses, so that neither the model nor the session is blamed.
package harness

import (
	"context"
	"errors"
	"fmt"

	"fleetkit/lib/confine"
	"fleetkit/lib/model"
	"fleetkit/lib/proc"
)

// Harness is one agent CLI, as a home has it set up.
type Harness struct {
	Name        string
	Command     string // the program
	Account     string // its pinned config directory, if any
	AccountName string // what fleet.json calls that, if anything
	Verified    string // the version that the conformance suite passed on, if any
	Traits

	Adapter Adapter
	Login   Login
	Untried bool // we have never run it

	accounts []*Harness // itself on each of its pinned accounts
}

// Traits is what callers must know about a harness without knowing which one it is.
type Traits struct {
	Resumes      bool // a later turn can continue the conversation, also on another model
	CountsTokens bool
	CountsUSD    bool
	ShowsCalls   bool // it reports its tool calls, whether or not it counts tokens
	NeedsPrice   bool // it counts dollars only for a model that its catalog prices
	HasTodo      bool // the model is offered a todo tool
	LooseIDs     bool // it would run a partial or unknown id as some model
	UncheckedIDs bool // it may take any id without a word, so only its catalog tells a wrong one

	TaggedIDs         bool // a trailing "[...]" is an option of the model, not part of its id
	UnlistedProviders bool // extensions add providers that its catalog does not list
	PartialCatalog    bool // it runs models that its catalog does not list
}

// Request describes one turn. The harness gets this process's environment plus Env.
type Request struct {
	Prompt        string
	Model, Effort string // empty for the harness's own default
	Permissions   model.Permissions
	Isolated      bool    // load no instructions, hooks or extensions from Dir
	Session       string  // the conversation to continue; empty for a new one
	WasReadOnly   bool    // an earlier turn of Session was
	MaxUSD        float64 // left of the budget, for a harness that names its cost only when the turn ends
	SessionUSD    float64 // what earlier turns of Session cost, for a harness that names only the sum
	Dir           string  // where the agent works
	Repo          string  // the repository that Dir is a clone of, if Dir is to be trusted as that is
	Scratch       string  // a private directory that lasts as long as the conversation
	Env           []string
	Policy        confine.Policy    // what it may write to
	Tap           func(line []byte) // if set, it sees each line of a headless turn's stdout

	Subscribed bool // the harness has a subscription login; set for the adapter, not by the caller
}

// Conversation is a harness at work on one turn. Its methods are safe for concurrent use.
// Send and SetModel return errors.ErrUnsupported when they cannot act on this turn; the
// caller then does it in the next one, by resuming the session.
type Conversation interface {
	// Events must be read to its end. It is closed when no process of the turn is left.
	Events() <-chan model.Event
	// Send adds a message to the running turn.
	Send(text string) error
	// SetModel moves the running turn to another model.
	SetModel(model, effort string) error
	// Interrupt ends the turn early, leaving the session fit to resume.
	Interrupt() error
	// Close ends the harness and all that it started. It does not wait; Events tells when.
	Close()
	// Roots identifies the harness's process.
	Roots() []proc.ID
}

// Model is one row of a catalog. Only ID is always known.
type Model struct {
	ID            string       `json:"id"`
	ResolvedID    string       `json:"resolved_id,omitzero"` // for an alias
	ContextWindow int64        `json:"context_window,omitzero"`
	Efforts       []string     `json:"efforts,omitzero"` // nil when unknown, empty when it takes none
	Endpoint      string       `json:"endpoint,omitzero"`
	Price         *model.Price `json:"price,omitzero"`
	Description   string       `json:"description,omitzero"` // what the harness tells a person who is picking a model
}

// ErrNoCatalog means that a harness has no way to list its models.
var ErrNoCatalog = errors.New("it has no catalog")

// ErrNoDefault means that a harness has no way to name its default model.
var ErrNoDefault = errors.New("it has no way to name its default model")

// Installed returns nil if the harness can be run here, and otherwise says why not.
func (h *Harness) Installed() error {
	_, err := proc.Look(h.Command)
	return err
}

// Models asks the harness for its catalog.
func (h *Harness) Models(ctx context.Context) ([]Model, error) {
	return h.Adapter.Models(ctx, h)
}

// DefaultModel asks the harness which model it runs when none is named. The user's own settings
// count, and a project's do not.
func (h *Harness) DefaultModel(ctx context.Context) (string, error) {
	id, err := h.Adapter.DefaultModel(ctx, h)
	if err == nil && id == "" {
		err = errors.New("it names no default model; log in to it, or upgrade it")
	}
	return id, err
}

// begin is the adapter's, with what the workspace takes over from the user's setup.
func (h *Harness) begin(req Request) (Launch, error) {
	req.Subscribed = h.subscribed()
	l, err := h.Adapter.Begin(req)
	if err != nil {
		return l, err
	}
	l.inheritance, err = h.inherit(req, false)
	l.Args = append(l.Args, l.inheritance.Args...)
	return l, err
}

// Argv returns the command line that Open would run.
func (h *Harness) Argv(req Request) ([]string, error) {
	l, err := h.begin(req)
	if err != nil {
		return nil, fmt.Errorf("harness %s: %w", h.Name, err)
	}
	return append([]string{h.Command}, l.Args...), nil
}

// Open starts a turn.
func (h *Harness) Open(req Request) (Conversation, error) {
	l, err := h.begin(req)
	if err != nil {
		return nil, fmt.Errorf("harness %s: %w", h.Name, err)
	}
	t, err := start(h, req, l)
	if err != nil {
		return nil, fmt.Errorf("harness %s: %w", h.Name, err)
	}
	return t, nil
}

// Version returns what the program says of its release. Ask only a harness that has been
// verified: another program might take the flag for a prompt.
func (h *Harness) Version(ctx context.Context) (string, error) {
	out, err := h.Output(ctx, "", "--version")
	return string(out), err
}
