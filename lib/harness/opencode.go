package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fleetkit/lib/model"
)

// opencode takes its prompt on stdin and nothing after that.
type opencode struct{}

func newOpencode() *Harness {
	return &Harness{
		Name: "opencode", Command: "opencode", Verified: "1.19.5", adapter: opencode{},
		Traits: Traits{Resumes: true, CountsTokens: true, CountsUSD: true, NeedsPrice: true, HasTodo: true},
	}
}

// opencodeReadOnly does what its plan agent does not: that one's shell can still write.
const opencodeReadOnly = `OPENCODE_PERMISSION={"*":"deny","read":"allow","grep":"allow","glob":"allow","external_directory":"allow"}`

func (opencode) begin(req Request) (launch, error) {
	// A title saves a request for one. Its log is the only place where retries show.
	l := launch{decoder: &opencodeTurn{}}
	l.args = slices.Concat(strings.Fields("run --format json --title fleetkit --print-logs --log-level ERROR"),
		option("--model", req.Model), option("--variant", req.Effort), option("--session", req.Session),
		when(req.Permissions == model.Bypass, "--auto"), when(req.Isolated, "--pure"))
	l.env = slices.Concat(when(req.Permissions == model.ReadOnly, opencodeReadOnly), when(req.Isolated, "OPENCODE_DISABLE_PROJECT_CONFIG=1"))
	l.dir, l.stdin = startElsewhere(req)
	return l, nil
}

// models reads a listing in which each id is followed by an indented JSON object.
func (opencode) models(ctx context.Context, h *Harness) ([]Model, error) {
	out, err := h.output(ctx, "", "models", "--verbose")
	if err != nil {
		return nil, err
	}
	var models []Model
	for _, rest := range bytes.Split(out, []byte("\n{\n"))[1:] {
		var m struct {
			ID, ProviderID string
			API            struct{ URL string }
			Limit          struct{ Context int64 }
			Variants       map[string]struct{}
			Cost           struct {
				Input, Output float64
				Cache         struct{ Read, Write float64 }
			}
		}
		if err := json.NewDecoder(strings.NewReader("{" + string(rest))).Decode(&m); err != nil {
			return nil, err
		}
		models = append(models, Model{
			ID: m.ProviderID + "/" + m.ID, ContextWindow: m.Limit.Context, Endpoint: m.API.URL,
			Efforts: append([]string{}, slices.Sorted(maps.Keys(m.Variants))...),
			Price:   model.Price{Input: m.Cost.Input, Output: m.Cost.Output, CacheRead: m.Cost.Cache.Read, CacheWrite: m.Cost.Cache.Write}.Known(),
		})
	}
	if models == nil {
		return nil, errors.New("it lists no models; log in to a provider")
	}
	return models, nil
}

// defaultModel takes two steps, because no command prints the model that "run" would take, and
// ACP picks another one. Trying a tool by hand stores a message under that model and asks none.
// The message goes to a database of our own, so that the user's sessions do not gain one.
func (opencode) defaultModel(ctx context.Context, h *Harness) (string, error) {
	dir, err := os.MkdirTemp("", "fleet-catalog")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	env := []string{"OPENCODE_DB=" + filepath.Join(dir, "opencode.db")}
	tryTool := []string{"debug", "agent", "build", "--tool", "read", "--params", `{"filePath": "."}`}
	if _, err := h.ask(ctx, query{args: tryTool, env: env}); err != nil {
		return "", err
	}
	const sql = "select (data ->> 'providerID') || '/' || (data ->> 'modelID') as id from message"
	out, err := h.ask(ctx, query{args: []string{"db", sql, "--format", "json"}, env: env})
	if err != nil {
		return "", err
	}
	var rows []struct{ ID string }
	if err := json.Unmarshal(out, &rows); err != nil || len(rows) == 0 {
		return "", err
	}
	return rows[0].ID, nil
}

// opencodeTurn reads a stream that has no first event and no last, so the exit ends the turn.
type opencodeTurn struct {
	session, answer, reason string
	failure                 *model.Failure // not final: after an overflow opencode compacts and goes on
}

type opencodeEvent struct {
	Type, SessionID string
	Part            struct {
		Text, Tool, CallID, Reason string
		Cost                       float64
		Tokens                     struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		}
		State struct {
			Status, Output, Error string
			Input                 json.RawMessage
			Metadata              struct{ Exit int }
		}
	}
	Error struct {
		Name string
		Data struct {
			Message, ResponseBody string
			StatusCode            int
			ResponseHeaders       map[string]string
		}
	}
}

func (o *opencodeTurn) decode(line []byte) (events []model.Event) {
	var e opencodeEvent
	if !parse(line, &e) {
		return say(model.Notice, string(line))
	}
	events = alive()
	if o.session == "" && e.SessionID != "" {
		o.session, events = e.SessionID, []model.Event{{Kind: model.Started, Session: e.SessionID}}
	}
	switch p := e.Part; e.Type {
	case "step_start":
		o.answer, o.reason = "", ""
	case "text":
		o.answer = p.Text
		return append(events, say(model.Text, p.Text)...)
	case "tool_use": // reported only once it is over
		open := calls{}
		events = append(events, open.start(newTool(p.CallID, p.Tool, p.State.Input)))
		return append(events, open.end(p.CallID, cmp.Or(p.State.Output, p.State.Error), p.State.Status == "error" || p.State.Metadata.Exit != 0)...)
	case "step_finish":
		u := priced(model.Usage{Input: p.Tokens.Input, Output: p.Tokens.Output + p.Tokens.Reasoning, CacheRead: p.Tokens.Cache.Read, CacheWrite: p.Tokens.Cache.Write}, p.Cost)
		u.Context = u.Tokens()
		o.reason, o.failure = p.Reason, nil
		return append(events, model.Event{Kind: model.Used, Usage: u})
	case "error":
		d := e.Error.Data
		o.failure = &model.Failure{
			Message: cmp.Or(d.Message, e.Error.Name, "opencode failed"), Status: d.StatusCode,
			Code: cmp.Or(errorCode(d.ResponseBody), e.Error.Name), RetryAfter: retryAfter(d.ResponseHeaders["retry-after"]),
		}
	}
	return events
}

var opencodeLogged = lazy(`message="stream error".* small=false .*error\.error=("(?:[^"\\]|\\.)*")`)

func (o *opencodeTurn) decodeStderr(line []byte) []model.Event {
	m := opencodeLogged().FindSubmatch(line)
	if m == nil {
		return nil
	}
	message, _ := strconv.Unquote(string(m[1]))
	return []model.Event{{Kind: model.Retry, Failure: &model.Failure{Message: cmp.Or(message, string(m[1]))}}}
}

func (o *opencodeTurn) exited(status int, stderr string) model.Event {
	switch {
	case o.failure != nil && endingSignals[status] == "":
		return model.Event{Kind: model.Failed, Failure: o.failure}
	case o.failure == nil && o.reason == "stop" && (status == 0 || o.answer != ""):
		return model.Event{Kind: model.TurnEnd, Text: o.answer}
	}
	return exitFailure(status, stderr) // as after a permission that nobody was there to grant
}
