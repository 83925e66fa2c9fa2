package harness

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"path/filepath"
	"slices"

	"fleetkit/lib/model"
)

// omp runs over the RPC that it shares with pi.
type omp struct{}

//go:embed omp_retries.js
var ompRetries string

//go:embed omp_read_only.js
var ompReadOnly string

// ompSettings keeps commands in the foreground. A message would otherwise move a running one
// to the background, where no watchdog sees it and the turn may end before it does.
const ompSettings = `{"async": {"enabled": false}, "bash": {"autoBackground": {"enabled": false}}}`

func newOmp() *Harness {
	return &Harness{
		Name: "omp", Command: "omp", Verified: "18.2.3", adapter: omp{},
		Traits: Traits{Resumes: true, CountsTokens: true, CountsUSD: true, NeedsPrice: true, HasTodo: true, LooseIDs: true, UnlistedProviders: true},
		login:  login{variable: "PI_CODING_AGENT_DIR", home: ".omp/agent"},
	}
}

func (omp) begin(req Request) (launch, error) {
	extension := filepath.Join(req.Scratch, "omp-retries.js")
	l := launch{files: map[string]string{extension: ompRetries}}
	l.args = slices.Concat([]string{"--mode", "rpc", "--no-title", "--extension", extension},
		option("--model", req.Model), option("--thinking", req.Effort), ompSetup(req, l.files),
		when(req.Isolated, "--no-extensions --no-skills --no-rules"))
	l.dir, req.Prompt = startElsewhere(req)
	l.decoder = ompTurn{newPiTurn(req, true)}
	return l, nil
}

// ompSetup returns the arguments that are the same headless and in a terminal, and adds the files that they name.
func ompSetup(req Request, files map[string]string) []string {
	settings := filepath.Join(req.Scratch, "omp-settings.yml")
	files[settings] = ompSettings
	args := slices.Concat(option("--config", settings), option("--resume", req.Session))
	switch req.Permissions {
	case model.ReadOnly:
		extension := filepath.Join(req.Scratch, "omp-read-only.js")
		files[extension] = ompReadOnly
		return append(args, "--tools", "read,grep,glob", "--no-lsp", "--extension", extension)
	case model.Bypass:
		return append(args, "--auto-approve")
	}
	return args
}

// models asks in the second version of the protocol. The first refuses a reply of over 1 MiB,
// which the models of one large provider can fill.
func (omp) models(ctx context.Context, h *Harness) ([]Model, error) {
	const requests = `{"type":"negotiate_protocol","protocolVersion":2}` + "\n" + piListModels
	out, err := h.output(ctx, requests, "--no-title", "--no-lsp", "--mode", "rpc", "--no-session")
	if err != nil {
		return nil, err
	}
	return readPiModels(joinChunks(out))
}

// joinChunks puts back on one line each reply that omp has sent in parts.
func joinChunks(out []byte) (joined []byte) {
	for line := range bytes.Lines(out) {
		var chunk struct {
			Type         string
			Index, Count int
			Data         []byte
		}
		parse(line, &chunk)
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

func (omp) defaultModel(ctx context.Context, h *Harness) (string, error) {
	return piDefaultModel(ctx, h, "--no-title", "--no-lsp")
}

// ompTurn adds what our extension sees of the retries that omp makes in silence.
type ompTurn struct{ *piTurn }

func (ompTurn) decodeStderr(line []byte) []model.Event {
	var report struct {
		Retry *struct {
			Status         int
			Message, After string
		} `json:"fleetkit_retry"`
	}
	parse(line, &report)
	if report.Retry == nil {
		return nil
	}
	r := report.Retry
	return []model.Event{{Kind: model.Retry, Failure: &model.Failure{
		Message: cmp.Or(r.Message, "the provider failed"), Status: r.Status, Code: errorCode(r.Message), RetryAfter: retryAfter(r.After),
	}}}
}
