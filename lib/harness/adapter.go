package harness

import (
	"context"

	"fleetkit/lib/confine"
	"fleetkit/lib/model"
)

// Adapter is the part that differs between harnesses. It may also implement any of Stateful, Sandboxed,
// Portable, Metered, Heir, Interactive and ScreenOnly.
type Adapter interface {
	// Begin says how to run one turn. It starts nothing and writes nothing.
	Begin(req Request) (Launch, error)
	// Models lists the catalog without sending a prompt.
	Models(ctx context.Context, h *Harness) ([]Model, error)
	// DefaultModel names the model that a turn would get if it named none, without sending a prompt.
	DefaultModel(ctx context.Context, h *Harness) (string, error)
}

// Launch is how to run one turn and how to read it.
type Launch struct {
	Args, Env   []string
	Dir         string            // to create and start in, instead of the request's
	Files       map[string]string // written before the start
	Stdin       string            // for a decoder that is not live
	TTY         bool              // its stdout is a terminal
	NoAbort     bool              // an interrupt ends it at once, although its decoder is live
	inheritance Inheritance
	Decoder
}

// Decoder turns one turn's output into events.
type Decoder interface {
	// Decode reads a line of stdout, which is valid only during the call.
	Decode(line []byte) []model.Event
	// Exited gives the last event of a turn whose output did not end it.
	Exited(status int, stderr string) model.Event
}

// StderrDecoder is a decoder that also finds events in lines of stderr.
type StderrDecoder interface {
	DecodeStderr(line []byte) []model.Event
}

// LiveDecoder is the Decoder of a harness that takes commands on stdin while it works. Its methods
// only post to an outbox; the turn does the writing.
type LiveDecoder interface {
	Decoder
	Send(text string) error
	SetModel(model, effort string) error
	Abort()
	// Take empties the outbox.
	Take() []byte
}

// Stateful is an adapter that knows where its CLI must write to keep its sessions and its login.
// Its settings and hooks are left out, as far as its layout allows.
type Stateful interface {
	State(h *Harness) []confine.Grant
}

// Sandboxed is an adapter whose CLI has a sandbox of its own.
type Sandboxed interface {
	// ConfinesItself reports whether the turn is told what it may write to, and so must not be confined from outside.
	ConfinesItself(req Request) bool
	// Encloses reports whether this process runs inside that sandbox.
	Encloses() bool
}

// Portable is an adapter whose CLI resumes a conversation under another account once its files are there.
type Portable interface {
	// Transcript names a folder of the config directory, and the pattern of a session's file within that.
	Transcript(session string) (folder, pattern string)
}

// Metered is an adapter whose CLI tells what is left of a subscription when asked. The CLI
// asks its vendor with its own login, which we never read.
type Metered interface {
	// Quota sends no prompt. It returns nothing only for an account that is known to have no windows.
	Quota(ctx context.Context, h *Harness) ([]model.Quota, error)
}

// Heir is an adapter whose CLI keeps the user's trust and approvals under a repository's path. A
// workspace is a repository of its own, which the CLI would take for a stranger's.
type Heir interface {
	// Inherit reads the user's config, and writes nothing.
	Inherit(h *Harness, req Request, p Paths) (Inheritance, error)
}

// Interactive is an adapter whose harness has an interface of its own.
type Interactive interface {
	// BeginInteractive says how to run that interface. It starts nothing and writes nothing.
	BeginInteractive(h *Harness, req Request, trusted bool) (TerminalLaunch, error)
}

// ScreenOnly is an interactive adapter that knows of its CLI only what the screen shows, and so learns no session's id.
type ScreenOnly interface {
	// ResumesOnScreen reports whether that interface can continue a conversation: one that a
	// headless turn has named, or else its last.
	ResumesOnScreen(named bool) bool
}
