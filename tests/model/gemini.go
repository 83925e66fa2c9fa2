package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// geminiPath starts the address of a request to Gemini's API, which goes on with MODEL:METHOD.
const geminiPath = "/v1beta/models/"

// geminiBody is a request to Gemini's API.
type geminiBody struct {
	Contents          []geminiContent
	SystemInstruction geminiContent
	Tools             []struct{ FunctionDeclarations []tool }
	GenerationConfig  struct {
		ThinkingConfig struct{ ThinkingLevel string }
	}
}

type geminiContent struct {
	Role  string
	Parts []struct {
		Text             string
		FunctionCall     *struct{ Args json.RawMessage }
		FunctionResponse *struct {
			Response struct{ Output, Error string }
		}
	}
}

// readGemini restates a request in the terms that the other APIs share.
func readGemini(path string, raw []byte) (body, error) {
	var g geminiBody
	if err := json.Unmarshal(raw, &g); err != nil {
		return body{}, err
	}
	id, method, _ := strings.Cut(strings.TrimPrefix(path, geminiPath), ":")
	b := body{
		Model:           id,
		Stream:          method == "streamGenerateContent",
		ReasoningEffort: strings.ToLower(g.GenerationConfig.ThinkingConfig.ThinkingLevel),
		System:          g.SystemInstruction.message().Content,
	}
	for _, t := range g.Tools {
		b.Tools = append(b.Tools, t.FunctionDeclarations...)
	}
	for _, content := range g.Contents {
		b.Messages = append(b.Messages, content.message())
	}
	return b, nil
}

func (c geminiContent) message() part {
	m := part{Role: "user"}
	if c.Role == "model" {
		m.Role = "assistant"
	}
	for _, p := range c.Parts {
		switch {
		case p.FunctionCall != nil:
			m.Content = append(m.Content, part{Input: p.FunctionCall.Args})
		case p.FunctionResponse != nil:
			result := p.FunctionResponse.Response
			m.Content = append(m.Content, part{Type: "tool_result", Text: cmp.Or(result.Output, result.Error)})
		default:
			m.Content = append(m.Content, part{Text: p.Text})
		}
	}
	return m
}

func (r reply) geminiPart() obj {
	if r.call == nil {
		return obj{"text": r.text}
	}
	return obj{"functionCall": obj{"name": r.call.name, "args": json.RawMessage(r.call.input)}}
}

// geminiEnd is the last piece of a streamed reply, or the whole of one that is not streamed.
func (r reply) geminiEnd(last obj) string {
	return encode(obj{
		"responseId": "resp_" + r.id, "modelVersion": r.model,
		"candidates": []obj{{"content": obj{"role": "model", "parts": []obj{last}}, "finishReason": "STOP"}},
		"usageMetadata": obj{
			"promptTokenCount": r.input + r.cached, "cachedContentTokenCount": r.cached,
			"candidatesTokenCount": r.output, "totalTokenCount": r.input + r.cached + r.output,
		},
	})
}

func streamGemini(e *events, r reply) {
	e.data(encode(obj{
		"responseId": "resp_" + r.id, "modelVersion": r.model,
		"candidates": []obj{{"content": obj{"role": "model", "parts": []obj{r.geminiPart()}}}},
	}))
	e.midway()
	e.data(r.geminiEnd(obj{"text": ""}))
}

func wholeGemini(w http.ResponseWriter, r reply) {
	fmt.Fprint(w, r.geminiEnd(r.geminiPart()))
}
