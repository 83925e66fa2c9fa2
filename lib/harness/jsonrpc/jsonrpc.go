// Package jsonrpc is our end of JSON-RPC with a CLI, one message to a line.
//
// It has no goroutine and no queue of its own. A decoder is handed each line in turn, so a burst
// of notifications only slows the CLI down.
package jsonrpc

import (
	"encoding/json"
	"strings"

	"fleetkit/lib/harness/wire"
)

// Header tells what kind of message a line is. A decoder embeds it in the type that it parses lines into.
type Header struct {
	ID     json.RawMessage
	Method string
}

// IsReply reports whether the message answers a request of ours.
func (h Header) IsReply() bool { return h.Method == "" }

// IsRequest reports whether the CLI waits for our answer to the message.
func (h Header) IsRequest() bool { return h.Method != "" && h.ID != nil }

// RepliesTo returns the method of the request that a reply answers.
func (h Header) RepliesTo() string { return strings.Trim(string(h.ID), `"`) }

// Error is the reply to a request that has failed.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitzero"`
}

const methodNotFound = -32601

// Peer holds our messages until they are written to the CLI.
type Peer struct {
	wire.Outbox
	OmitVersion bool // the CLI's dialect has no "jsonrpc" member
}

type message struct {
	Version string `json:"jsonrpc,omitzero"`
	ID      any    `json:"id,omitzero"`
	Method  string `json:"method,omitzero"`
	Params  any    `json:"params,omitzero"`
	Result  any    `json:"result,omitzero"`
	Error   *Error `json:"error,omitzero"`
}

func (p *Peer) post(m message) {
	if !p.OmitVersion {
		m.Version = "2.0"
	}
	p.Post(m)
}

// Call posts a request. Its id is its method, so nothing need be remembered to read the reply.
func (p *Peer) Call(method string, params any) {
	p.post(message{ID: method, Method: method, Params: params})
}

// Notify posts a message that gets no reply.
func (p *Peer) Notify(method string, params any) {
	p.post(message{Method: method, Params: params})
}

// Reply answers a request of the CLI. The result must not be nil.
func (p *Peer) Reply(id json.RawMessage, result any) {
	p.post(message{ID: id, Result: result})
}

// Decline refuses a request that we do not know, for which the CLI would otherwise wait for ever.
func (p *Peer) Decline(id json.RawMessage) {
	p.post(message{ID: id, Error: &Error{Code: methodNotFound, Message: "nobody is there to answer"}})
}
