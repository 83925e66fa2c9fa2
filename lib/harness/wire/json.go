package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
)

// Parse fills what it can of v and reports whether line is a JSON object. Harnesses reuse
// keys for values of other types, so a field that does not fit is left empty.
func Parse(line []byte, v any) bool {
	err := json.Unmarshal(line, v)
	_, misfit := errors.AsType[*json.UnmarshalTypeError](err)
	return (err == nil || misfit) && bytes.HasPrefix(bytes.TrimSpace(line), []byte("{"))
}

// Encode returns v as JSON.
func Encode(v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err) // we encode only strings and structs of them
	}
	return text
}

// Object keeps the members that we do not know as they are.
type Object map[string]json.RawMessage

// Blocks is the content of a message, which may also be written as one string.
type Blocks []Block

// Block is one part of a message.
type Block struct {
	Type, Text, ID, Name string
	Input                json.RawMessage
	Content              Blocks
	ToolUseID            string `json:"tool_use_id"`
	IsError              bool   `json:"is_error"`
}

// UnmarshalJSON takes a string or an array, and never fails.
func (b *Blocks) UnmarshalJSON(data []byte) error {
	var text string
	if data[0] == '"' && json.Unmarshal(data, &text) == nil {
		*b = Blocks{{Type: "text", Text: text}}
	} else {
		_ = json.Unmarshal(data, (*[]Block)(b)) // an error here would cost the whole line
	}
	return nil
}

// Text joins the blocks of text.
func (b Blocks) Text() string {
	var texts []string
	for _, each := range b {
		if each.Type == "text" {
			texts = append(texts, each.Text)
		}
	}
	return strings.Join(texts, "\n")
}
