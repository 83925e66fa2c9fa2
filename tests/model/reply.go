package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
)

// reply is either text or one tool call.
type reply struct {
	id, model, text string
	call            *call
	usage
}

func newReply(req *Request, s step, serial int) reply {
	r := reply{id: fmt.Sprint(serial), model: cmp.Or(s.served, req.Model), usage: s.usage}
	if s.calls() {
		r.call = toolCall(req, s)
	} else {
		r.text = s.text
	}
	return r
}

// events writes server-sent events.
type events struct {
	w    http.ResponseWriter
	r    *http.Request
	verb string
}

func (e *events) data(text string) {
	fmt.Fprintf(e.w, "data: %s\n\n", text)
	e.w.(http.Flusher).Flush()
}

func (e *events) named(name string, fields obj) {
	fields["type"] = name
	fmt.Fprintf(e.w, "event: %s\n", name)
	e.data(encode(fields))
}

// midway hangs or cuts the stream if the step says so. Each API calls it in the middle of its reply.
func (e *events) midway() {
	switch e.verb {
	case "hang", "think":
		<-e.r.Context().Done()
		panic(http.ErrAbortHandler)
	case "cut":
		panic(http.ErrAbortHandler)
	}
}

// chatMessage returns a reply's message, and the reason that it ends.
func (r reply) chatMessage() (message obj, finish string) {
	message = obj{"role": "assistant", "content": r.text}
	if r.call == nil {
		return message, "stop"
	}
	message["tool_calls"] = []obj{{"index": 0, "id": "call_" + r.id, "type": "function", "function": obj{"name": r.call.name, "arguments": r.call.input}}}
	return message, "tool_calls"
}

func (r reply) chatUsage() obj {
	return obj{
		"prompt_tokens": r.input + r.cached, "completion_tokens": r.output, "total_tokens": r.input + r.cached + r.output,
		"prompt_tokens_details": obj{"cached_tokens": r.cached},
	}
}

func (r reply) completion(object string, choice, usage obj) string {
	return encode(obj{"id": "chatcmpl-" + r.id, "object": object, "model": r.model, "choices": []obj{choice}, "usage": usage})
}

func streamChat(e *events, r reply) {
	const object = "chat.completion.chunk"
	message, finish := r.chatMessage()
	e.data(r.completion(object, obj{"index": 0, "delta": message}, nil))
	e.midway()
	e.data(r.completion(object, obj{"index": 0, "delta": obj{}, "finish_reason": finish}, r.chatUsage()))
	e.data("[DONE]")
}

func wholeChat(w http.ResponseWriter, r reply) {
	message, finish := r.chatMessage()
	fmt.Fprint(w, r.completion("chat.completion", obj{"index": 0, "message": message, "finish_reason": finish}, r.chatUsage()))
}

func (r reply) message(stop any, output int, content ...obj) obj {
	return obj{
		"id": "msg_" + r.id, "type": "message", "role": "assistant", "model": r.model,
		"content": append([]obj{}, content...), "stop_reason": stop,
		"usage": obj{"input_tokens": r.input, "output_tokens": output, "cache_read_input_tokens": r.cached, "cache_creation_input_tokens": 0},
	}
}

func streamMessages(e *events, r reply) {
	block := obj{"type": "text", "text": ""}
	delta := obj{"type": "text_delta", "text": r.text}
	stop := "end_turn"
	if r.call != nil {
		block = obj{"type": "tool_use", "id": "toolu_" + r.id, "name": r.call.name, "input": obj{}}
		delta = obj{"type": "input_json_delta", "partial_json": r.call.input}
		stop = "tool_use"
	}
	e.named("message_start", obj{"message": r.message(nil, 1)})
	e.named("content_block_start", obj{"index": 0, "content_block": block})
	e.named("content_block_delta", obj{"index": 0, "delta": delta})
	e.midway()
	e.named("content_block_stop", obj{"index": 0})
	e.named("message_delta", obj{"delta": obj{"stop_reason": stop}, "usage": obj{"output_tokens": r.output}})
	e.named("message_stop", obj{})
}

// wholeMessage answers without streaming, which only claude asks for: to try a model, and after a broken stream.
func wholeMessage(w http.ResponseWriter, r reply) {
	block, stop := obj{"type": "text", "text": r.text}, "end_turn"
	if r.call != nil {
		block, stop = obj{"type": "tool_use", "id": "toolu_" + r.id, "name": r.call.name, "input": json.RawMessage(r.call.input)}, "tool_use"
	}
	fmt.Fprint(w, encode(r.message(stop, r.output, block)))
}

func streamResponses(e *events, r reply) {
	item := obj{"type": "message", "id": "msg_" + r.id, "role": "assistant", "content": []obj{{"type": "output_text", "text": r.text}}}
	if r.call != nil && r.call.custom {
		item = obj{"type": "custom_tool_call", "call_id": "call_" + r.id, "name": r.call.name, "input": r.call.input}
	} else if r.call != nil {
		item = obj{"type": "function_call", "id": "fc_" + r.id, "status": "completed", "call_id": "call_" + r.id, "name": r.call.name, "arguments": r.call.input}
	}
	if r.call != nil && r.call.namespace != "" {
		item["namespace"] = r.call.namespace
	}
	e.named("response.created", obj{"response": obj{"id": "resp_" + r.id, "model": r.model}})
	if e.verb == "think" {
		e.named("response.output_item.added", obj{"output_index": 0, "item": obj{"type": "reasoning", "id": "rs_" + r.id, "summary": []obj{}}})
	}
	e.midway()
	if r.call == nil {
		e.named("response.output_item.added", obj{"output_index": 0, "item": obj{"type": "message", "id": item["id"], "role": "assistant", "content": []obj{}}})
		e.named("response.output_text.delta", obj{"output_index": 0, "content_index": 0, "item_id": item["id"], "delta": r.text})
	}
	e.named("response.output_item.done", obj{"output_index": 0, "item": item})
	e.named("response.completed", obj{"response": obj{"id": "resp_" + r.id, "model": r.model, "usage": obj{
		"input_tokens": r.input + r.cached, "output_tokens": r.output, "total_tokens": r.input + r.cached + r.output,
		"input_tokens_details": obj{"cached_tokens": r.cached},
	}}})
}
