package wire

import (
	"slices"
	"strings"
)

// Outbox holds the lines that wait to be written to a harness.
type Outbox struct{ posted []byte }

// Post adds a command as a line of JSON.
func (o *Outbox) Post(command any) {
	o.posted = append(append(o.posted, Encode(command)...), '\n')
}

// Take returns the lines, and empties the outbox.
func (o *Outbox) Take() []byte {
	lines := o.posted
	o.posted = nil
	return lines
}

// Unheard holds the messages that a harness has not yet echoed. One sent just as an answer
// ends starts more work, so the turn is not over while any is left.
type Unheard []string

// AsMessage returns text in a form that no harness takes for one of its own commands.
func AsMessage(text string) string {
	if trimmed := strings.TrimSpace(text); trimmed == "" || strings.ContainsAny(trimmed[:1], "/!$") {
		return "Message:\n" + text
	}
	return text
}

// Add notes a message, and returns it as AsMessage does.
func (u *Unheard) Add(text string) string {
	text = AsMessage(text)
	*u = append(*u, text)
	return text
}

// Heard takes an echo. Harnesses may join several messages, or reword one.
func (u *Unheard) Heard(echo string) {
	before := len(*u)
	*u = slices.DeleteFunc(*u, func(text string) bool { return strings.Contains(echo, strings.TrimSpace(text)) })
	if before > 0 && len(*u) == before {
		*u = (*u)[1:]
	}
}
