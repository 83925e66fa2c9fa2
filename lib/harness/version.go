package harness

import "context"

// Version returns what the program says of its release. Ask only a harness that has been
// verified: another program might take the flag for a prompt.
func (h *Harness) Version(ctx context.Context) (string, error) {
	out, err := h.output(ctx, "", "--version")
	return string(out), err
}
