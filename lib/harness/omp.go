package harness

import (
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
	extension, settings := filepath.Join(req.Scratch, "omp-retries.js"), filepath.Join(req.Scratch, "omp-settings.yml")
	l := launch{files: map[string]string{extension: ompRetries, settings: ompSettings}}
	l.args = slices.Concat([]string{"--mode", "rpc", "--no-title", "--extension", extension, "--config", settings},
		option("--model", req.Model), option("--thinking", req.Effort), option("--resume", req.Session),
		when(req.Permissions == model.ReadOnly, "--tools read,grep,glob --no-lsp"),
		when(req.Permissions == model.Bypass, "--auto-approve"),
		when(req.Isolated, "--no-extensions --no-skills --no-rules"))
	l.dir, req.Prompt = startElsewhere(req)
	l.decoder = ompTurn{newPiTurn(req, true)}
	return l, nil
}

func (omp) models(ctx context.Context, h *Harness) ([]Model, error) {
	return piModels(ctx, h, "--no-title", "--no-lsp")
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
