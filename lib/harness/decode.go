package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// decoder turns one turn's output into events.
type decoder interface {
	// decode reads a line of stdout, which is valid only during the call.
	decode(line []byte) []model.Event
	// exited gives the last event of a turn whose output did not end it.
	exited(status int, stderr string) model.Event
}

// stderrDecoder is a decoder that also finds events in lines of stderr.
type stderrDecoder interface {
	decodeStderr(line []byte) []model.Event
}

// parse fills what it can of v and reports whether line is a JSON object. Harnesses reuse
// keys for values of other types, so a field that does not fit is left empty.
func parse(line []byte, v any) bool {
	err := json.Unmarshal(line, v)
	_, misfit := errors.AsType[*json.UnmarshalTypeError](err)
	return (err == nil || misfit) && bytes.HasPrefix(bytes.TrimSpace(line), []byte("{"))
}

// say makes an event of some text, unless that is blank.
func say(kind model.Kind, text string) []model.Event {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return []model.Event{{Kind: kind, Text: text}}
}

func alive() []model.Event { return []model.Event{{Kind: model.Progress}} }

func failed(code, message string) model.Event {
	return model.Event{Kind: model.Failed, Failure: &model.Failure{Code: code, Message: message}}
}

// pattern is compiled on first use, so that binaries which run no harness start quickly.
type pattern func() *regexp.Regexp

func lazy(expr string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func milliseconds(n float64) jsonx.Duration { return jsonx.Duration(n * float64(time.Millisecond)) }

// number returns what a pattern's group matches in text, or 0.
func number(p pattern, text string) (n int) {
	if m := p().FindStringSubmatch(text); m != nil {
		n, _ = strconv.Atoi(m[1])
	}
	return n
}

// blocks is the content of a message, which may also be written as one string.
type blocks []block

type block struct {
	Type, Text, ID, Name string
	Input                json.RawMessage
	Content              blocks
	ToolUseID            string `json:"tool_use_id"`
	IsError              bool   `json:"is_error"`
}

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if data[0] == '"' && json.Unmarshal(data, &text) == nil {
		*b = blocks{{Type: "text", Text: text}}
	} else {
		_ = json.Unmarshal(data, (*[]block)(b)) // an error here would cost the whole line
	}
	return nil
}

func (b blocks) text() string {
	var texts []string
	for _, each := range b {
		if each.Type == "text" {
			texts = append(texts, each.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// effects covers the tool names of every harness, in lower case.
var effects = map[string]model.Effect{
	"write": model.Edits, "edit": model.Edits, "multiedit": model.Edits, "notebookedit": model.Edits, "ast_edit": model.Edits, "apply_patch": model.Edits,
	"bash": model.Runs, "shell": model.Runs, "eval": model.Runs,
	"todo": model.Plans, "todowrite": model.Plans, "taskcreate": model.Plans, "taskupdate": model.Plans, "update_plan": model.Plans,
}

func newTool(id, name string, input []byte) model.Tool {
	t := model.Tool{ID: id, Name: name, Effect: effects[strings.ToLower(name)], Input: string(input)}
	var args struct{ Command string }
	if t.Effect == model.Runs && parse(input, &args) && args.Command != "" {
		t.Input = args.Command
	}
	return t
}

// calls remembers the open tool calls, so that an end can repeat what its start said.
type calls map[string]model.Tool

func (c calls) start(t model.Tool) model.Event {
	c[t.ID] = t
	return model.Event{Kind: model.ToolStart, Tool: &t}
}

// startBy is start for a call that a subagent may have made.
func (c calls) startBy(subagent string, t model.Tool) model.Event {
	t.Subagent = subagent
	return c.start(t)
}

func (c calls) end(id, output string, failed bool) []model.Event {
	t, open := c[id]
	if !open {
		return nil
	}
	delete(c, id)
	t.Output, t.Failed = output, failed
	return []model.Event{{Kind: model.ToolEnd, Tool: &t}}
}

// priced adds a cost that the harness worked out from a price list. A model that is not on
// the list costs 0 there, which means unknown.
func priced(u model.Usage, usd float64) *model.Usage {
	if usd > 0 {
		u.USD, u.Estimated = &usd, true
	}
	return &u
}

var providerCode = lazy(`(?:"code": ?"|\bparam=)([a-z_]+)`)

// errorCode finds the provider's own word for an error in a message that quotes its reply.
func errorCode(message string) string {
	if m := providerCode().FindStringSubmatch(message); m != nil {
		return m[1]
	}
	return ""
}

// retryAfter reads the header of that name, which holds seconds or a date.
func retryAfter(header string) jsonx.Duration {
	wait, _ := time.ParseDuration(header + "s")
	if at, err := time.Parse(time.RFC1123, header); err == nil {
		wait = time.Until(at)
	}
	return jsonx.Duration(max(0, wait))
}
