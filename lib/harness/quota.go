package harness

import (
	"context"
	"errors"

	"fleetkit/lib/model"
)

// Metered reports whether the harness can be asked for its quota.
func (h *Harness) Metered() bool {
	_, ok := h.Adapter.(Metered)
	return ok
}

// Quota asks the harness what is left of its account's allowances, for each provider that it knows that of.
func (h *Harness) Quota(ctx context.Context) ([]model.Quota, error) {
	adapter, ok := h.Adapter.(Metered)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	return adapter.Quota(ctx, h)
}
