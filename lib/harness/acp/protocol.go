package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"fleetkit/lib/harness/jsonrpc"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

const protocolVersion = 1

// The methods that we call. session/set_model is not in the protocol, but agents that are older
// than config options have nothing else.
const (
	initialize    = "initialize"
	newSession    = "session/new"
	loadSession   = "session/load"
	resumeSession = "session/resume"
	setOption     = "session/set_config_option"
	setModel      = "session/set_model"
	sendPrompt    = "session/prompt"
	cancelPrompt  = "session/cancel"
)

type greeting struct {
	ProtocolVersion    int             `json:"protocolVersion"`
	ClientCapabilities json.RawMessage `json:"clientCapabilities"`
}

func (d Dialect) greeting() greeting {
	return greeting{protocolVersion, json.RawMessage(cmp.Or(string(d.Capabilities), "{}"))}
}

// params holds the arguments of every method that we call on a session.
type params struct {
	SessionID  string      `json:"sessionId,omitzero"`
	Cwd        string      `json:"cwd,omitzero"`
	MCPServers []struct{}  `json:"mcpServers,omitzero"`
	ConfigID   string      `json:"configId,omitzero"`
	Value      string      `json:"value,omitzero"`
	ModelID    string      `json:"modelId,omitzero"`
	Prompt     []textBlock `json:"prompt,omitzero"`
}

// opening returns the arguments that open a session. Agents demand the list of servers, even empty.
func opening(session, dir string) params {
	return params{SessionID: session, Cwd: dir, MCPServers: []struct{}{}}
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// message is any line from the agent.
type message struct {
	jsonrpc.Header
	Error  *jsonrpc.Error
	Result result
	Params struct {
		SessionID string
		Update    update
		ToolCall  toolCall
		Options   []permissionOption
	}
}

// answers reports whether the message is the reply to our request. An agent that could not read
// the request has no id to give.
func (m message) answers(method string) bool {
	unreadable := m.Error != nil && m.RepliesTo() == "null"
	return m.IsReply() && (m.RepliesTo() == method || unreadable)
}

type result struct {
	ProtocolVersion   json.RawMessage
	AgentCapabilities struct {
		LoadSession         bool
		SessionCapabilities struct{ Resume *struct{} }
	}
	SessionID string
	offer
	StopReason string
	Usage      *tokens
}

// checkVersion reads the reply to our greeting.
func (r result) checkVersion() error {
	if string(r.ProtocolVersion) == fmt.Sprint(protocolVersion) {
		return nil
	}
	return fmt.Errorf("it speaks version %s of ACP, and fleetkit speaks %d; install a release of it that does",
		cmp.Or(string(r.ProtocolVersion), "none"), protocolVersion)
}

type update struct {
	SessionUpdate string
	toolCall
	Entries json.RawMessage // of a plan
	Used    int64
	Cost    *cost
}

// contents is one block of a message's chunk, or the list of them that a tool call has.
type contents []content

type content struct {
	Text, Path string
	Content    struct{ Text string }
}

func (c *contents) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*c = make(contents, 1)
		wire.Parse(data, &(*c)[0])
	} else {
		_ = json.Unmarshal(data, (*[]content)(c)) // An error here would cost the whole line.
	}
	return nil
}

func (c contents) text() string {
	var texts []string
	for _, block := range c {
		if text := cmp.Or(block.Text, block.Content.Text); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// The codes of an error that we act on.
const (
	loginNeeded    = -32000
	methodNotFound = -32601
)

var quotedStatus = wire.Lazy(`"code": ?([45]\d\d)\b`)

// failureOf reads an error. The protocol has no code for what a provider says, so agents put the
// HTTP status in the code's place, or the provider's words in the message or the data.
func failureOf(e *jsonrpc.Error) *model.Failure {
	var data struct{ Details, Message string }
	wire.Parse(e.Data, &data)
	f := &model.Failure{Message: cmp.Or(data.Details, data.Message, e.Message, fmt.Sprintf("error %d", e.Code))}
	switch {
	case e.Code == loginNeeded:
		f.Message += "; run it by hand to log in"
	case e.Code >= 400 && e.Code < 600:
		f.Status = e.Code
	}
	return withProvidersWords(f)
}

// withProvidersWords takes the status and the code from a provider's reply that a message quotes.
func withProvidersWords(f *model.Failure) *model.Failure {
	f.Status = cmp.Or(wire.Number(quotedStatus, f.Message), f.Status)
	f.Code = cmp.Or(f.Code, wire.ErrorCode(f.Message))
	return f
}
