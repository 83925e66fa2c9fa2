package jsonrpc_test

import (
	"testing"

	"fleetkit/lib/harness/jsonrpc"
	"fleetkit/lib/harness/wire"
)

func TestAnExchange(t *testing.T) {
	var reply, request jsonrpc.Header
	wire.Parse([]byte(`{"id": "session/new", "result": {}}`), &reply)
	wire.Parse([]byte(`{"id": 0, "method": "ask"}`), &request)
	if !reply.IsReply() || reply.IsRequest() || reply.RepliesTo() != "session/new" || !request.IsRequest() {
		t.Errorf("read %+v and %+v", reply, request)
	}

	var peer jsonrpc.Peer
	peer.Call("session/new", struct{}{})
	peer.Reply(request.ID, struct{}{})
	peer.OmitVersion = true
	peer.Notify("initialized", nil)
	peer.Decline(request.ID)
	const want = `{"jsonrpc":"2.0","id":"session/new","method":"session/new","params":{}}
{"jsonrpc":"2.0","id":0,"result":{}}
{"method":"initialized"}
{"id":0,"error":{"code":-32601,"message":"nobody is there to answer"}}
`
	if got := string(peer.Take()); got != want {
		t.Errorf("wrote:\n%s", got)
	}
}
