package harness

import (
	"encoding/json"
	"slices"
	"strings"
)

// live is the decoder of a harness that takes commands on stdin while it works. Its methods
// only post to an outbox; the turn does the writing.
type live interface {
	decoder
	send(text string) error
	setModel(model, effort string) error
	abort()
	take() []byte
}

// outbox holds the lines that wait to be written to a harness.
type outbox struct{ posted []byte }

func (o *outbox) post(command any) {
	o.posted = append(append(o.posted, encode(command)...), '\n')
}

func encode(v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err) // we encode only strings and structs of them
	}
	return text
}

func (o *outbox) take() []byte {
	lines := o.posted
	o.posted = nil
	return lines
}

// unheard holds the messages that a harness has not yet echoed. One sent just as an answer
// ends starts more work, so the turn is not over while any is left.
type unheard []string

// add returns text in a form that no harness takes for one of its own commands.
func (u *unheard) add(text string) string {
	if trimmed := strings.TrimSpace(text); trimmed == "" || strings.ContainsAny(trimmed[:1], "/!") {
		text = "Message:\n" + text
	}
	*u = append(*u, text)
	return text
}

// heard takes an echo. Harnesses may join several messages, or reword one.
func (u *unheard) heard(echo string) {
	before := len(*u)
	*u = slices.DeleteFunc(*u, func(text string) bool { return strings.Contains(echo, strings.TrimSpace(text)) })
	if before > 0 && len(*u) == before {
		*u = (*u)[1:]
	}
}
