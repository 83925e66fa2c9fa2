package model

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Request is what the model was asked, whatever the API.
type Request struct {
	Time    float64   `json:"time"` // seconds since 1970
	API     string    `json:"api"`
	Model   string    `json:"model"`
	Effort  string    `json:"effort"`
	Key     string    `json:"key"`
	Tools   []string  `json:"tools"`
	History []Message `json:"history"`
	System  string    `json:"system"`
	Step    string    `json:"step"` // what it was answered with, such as "say" or "fail quota"

	stream     bool
	raw        string
	namespaces map[string]string // by tool
}

// Message is one entry of the history. A tool call is an assistant's message that holds the arguments.
type Message struct {
	Role string `json:"role"` // user, assistant or tool
	Text string `json:"text"`
}

// Mentions reports whether text occurs in the history or the system prompt.
func (r Request) Mentions(text string) bool {
	return strings.Contains(r.System, text) ||
		slices.ContainsFunc(r.History, func(m Message) bool { return strings.Contains(m.Text, text) })
}

// body has the fields of the APIs of OpenAI and Anthropic.
type body struct {
	Model           string
	Stream          bool
	ReasoningEffort string `json:"reasoning_effort"`
	Reasoning       struct{ Effort string }
	OutputConfig    struct{ Effort string } `json:"output_config"`
	System          parts
	Instructions    string
	Messages, Input []part
	Tools           []tool
}

// part is a message, or a block or an item within one.
type part struct {
	Type, Role, Text string
	Content, Output  parts
	Arguments        string
	Input            json.RawMessage
	ToolCalls        []struct{ Function part } `json:"tool_calls"`
	Tools            []tool
}

// parts may be written as one string.
type parts []part

func (p *parts) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(p))
	}
	*p = parts{{}}
	return json.Unmarshal(data, &(*p)[0].Text)
}

type tool struct {
	Name     string
	Function struct{ Name string }
	Tools    []tool // of a namespace
}

func readRequest(api string, r *http.Request) (*Request, error) {
	raw, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	var b body
	if api == "gemini" {
		b, err = readGemini(r.URL.Path, raw)
	} else {
		err = json.Unmarshal(raw, &b)
	}
	if err != nil {
		return nil, err
	}
	req := &Request{
		Time: float64(time.Now().UnixMilli()) / 1000, API: api, Model: b.Model,
		Effort: cmp.Or(b.ReasoningEffort, b.Reasoning.Effort, b.OutputConfig.Effort),
		Key:    cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")),
		System: b.Instructions + part{Content: b.System}.text(),
		Tools:  []string{}, stream: b.Stream, raw: string(raw), namespaces: map[string]string{},
	}
	req.addTools("", b.Tools)
	for _, p := range slices.Concat(b.Messages, b.Input) {
		req.add(p)
	}
	return req, nil
}

func (r *Request) addTools(namespace string, tools []tool) {
	for _, t := range tools {
		r.addTools(t.Name, t.Tools)
		if t.Tools == nil {
			r.Tools = append(r.Tools, cmp.Or(t.Name, t.Function.Name))
			r.namespaces[t.Name] = namespace
		}
	}
}

func (r *Request) add(p part) {
	switch {
	case p.Tools != nil:
		r.addTools("", p.Tools)
	case p.Role == "system" || p.Role == "developer":
		r.System += "\n" + p.text()
	case slices.ContainsFunc(p.Content, part.describesWorkspace):
		i := slices.IndexFunc(p.Content, part.describesWorkspace)
		r.System += "\n" + p.Content[i].Text
		p.Content = slices.Delete(p.Content, i, i+1)
		r.add(p)
	case strings.HasSuffix(p.Type, "_output") || p.Type == "tool_result":
		r.History = append(r.History, Message{"tool", p.text()})
	case len(p.Content) > 0 && p.Content[0].Type == "tool_result":
		r.add(p.Content[0])
		p.Content = p.Content[1:]
		if len(p.Content) > 0 {
			r.add(p)
		}
	default:
		r.History = append(r.History, Message{cmp.Or(p.Role, "assistant"), p.text()})
	}
}

// describesWorkspace reports whether gemini or qwen added a part to the user's first message. They write it anew
// on resuming, so it counts as the system prompt, or the conversation would seem to be another one.
func (p part) describesWorkspace() bool {
	return strings.HasPrefix(p.Text, "<session_context>") || strings.HasPrefix(p.Text, "<system-reminder>\nThis is the Qwen Code.")
}

func (p part) text() string {
	texts := []string{p.Text, p.Arguments, string(p.Input)}
	for _, inner := range slices.Concat(p.Content, p.Output) {
		texts = append(texts, inner.text())
	}
	for _, call := range p.ToolCalls {
		texts = append(texts, call.Function.Arguments)
	}
	return strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), "\n")
}

func (r *Request) place() (at place) {
	for _, m := range r.History {
		if m.Role == "assistant" {
			at.replies++
		} else if at.replies == 0 {
			at.opening += m.Text
		}
	}
	return at
}

func (r *Request) offers(tool string) bool { return slices.Contains(r.Tools, tool) }

func (r *Request) offersArgument(name string) bool { return strings.Contains(r.raw, `"`+name+`":{`) }
