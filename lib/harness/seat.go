package harness

import (
	"fmt"

	"fleetkit/lib/fault"
)

// interactive is an adapter whose harness has an interface of its own.
type interactive interface {
	// sit says how to run that. It starts nothing and writes nothing.
	sit(h *Harness, req Request, trusted string) (seat, error)
}

// seat is how to run a harness's own interface and how to read it.
type seat struct {
	args, env []string
	files     map[string]string       // written before the start
	before    func() error            // also done before it
	stdin     string                  // in place of the terminal
	told      bool                    // the prompt is in one of those, and need not be pasted
	post      func(text string) error // gives it a message, if there is a better way than pasting
	interrupt string                  // the key that ends a turn
	clear     string                  // the key that drops the prompt which an interrupt has put back
	observer
}

const (
	escape, enter, ctrlC = "\x1b", "\r", "\x03"

	// maxArgument is under the 128 KiB that Linux allows one argument.
	maxArgument = 100 << 10
)

func (h *Harness) sit(req Request, trusted string) (seat, error) {
	a, ok := h.adapter.(interactive)
	if !ok {
		return seat{}, fmt.Errorf(`harness %s: it runs only headless here; to run its own interface, define it with "interactive" in fleet.json`, h.Name)
	}
	s, err := a.sit(h, req, trusted)
	if err != nil {
		err = fmt.Errorf("harness %s: %w", h.Name, err)
	}
	return s, err
}

// Supports returns nil if the harness can be run interactively, or else headless.
func (h *Harness) Supports(interactive bool) (err error) {
	if interactive {
		_, err = h.sit(Request{}, "")
	} else {
		_, err = h.Argv(Request{})
	}
	if err != nil {
		return fault.Refuse(fault.WrongMode, "%w", err)
	}
	return nil
}

// KnownByScreen reports whether only the screen tells what the harness's own interface is doing.
func (h *Harness) KnownByScreen() bool {
	_, templated := h.adapter.(*defined)
	return templated
}
