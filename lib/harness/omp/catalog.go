package omp

import (
	"bytes"
	"context"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/pi"
	"fleetkit/lib/harness/wire"
)

// Models asks in the second version of the protocol. The first refuses a reply of over 1 MiB,
// which the models of one large provider can fill.
func (adapter) Models(ctx context.Context, h *harness.Harness) ([]harness.Model, error) {
	const requests = `{"type":"negotiate_protocol","protocolVersion":2}` + "\n" + pi.ListModels
	out, err := h.Output(ctx, requests, "--no-title", "--no-lsp", "--mode", "rpc", "--no-session")
	if err != nil {
		return nil, err
	}
	return pi.ReadModels(joinChunks(out))
}

// joinChunks puts back on one line each reply that omp has sent in parts.
func joinChunks(out []byte) (joined []byte) {
	for line := range bytes.Lines(out) {
		var chunk struct {
			Type         string
			Index, Count int
			Data         []byte
		}
		wire.Parse(line, &chunk)
		if chunk.Type != "rpc_chunk" {
			joined = append(joined, line...)
			continue
		}
		joined = append(joined, chunk.Data...)
		if chunk.Index == chunk.Count-1 {
			joined = append(joined, '\n')
		}
	}
	return joined
}

func (adapter) DefaultModel(ctx context.Context, h *harness.Harness) (string, error) {
	return pi.DefaultModel(ctx, h, "--no-title", "--no-lsp")
}
