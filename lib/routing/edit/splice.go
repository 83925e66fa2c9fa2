package edit

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// atEnd, as the last step of a path, adds an element to an array.
const atEnd = "\x00end"

// span is where one member of an object, or element of an array, stands in its text.
type span struct {
	name              string // for an element, its number
	start, value, end int
}

// splice returns valid JSON text with the value at path replaced, or removed if value is
// nil. Missing parents are made. Every other byte stays, so a person's layout survives.
func splice(text []byte, value any, path ...string) []byte {
	if len(path) == 0 {
		return oneLine(value)
	}
	if bytes.Equal(text, []byte("null")) {
		return oneLine(nest(value, path))
	}
	spans, open := spansOf(text)
	i := find(spans, path[0])
	switch {
	case i < 0 && value == nil:
		return text
	case i < 0:
		return add(text, spans, open, oneLine(nest(value, path)))
	case len(path) > 1 || value != nil:
		at := spans[i]
		return slices.Concat(text[:at.value], splice(text[at.value:at.end], value, path[1:]...), text[at.end:])
	case i > 0:
		return slices.Concat(text[:spans[i-1].end], text[spans[i].end:])
	case len(spans) > 1:
		return slices.Concat(text[:spans[0].start], text[spans[1].start:])
	}
	return slices.Concat(text[:open], bytes.TrimLeft(text[spans[0].end:], space))
}

const space = " \t\r\n"

// add appends a member to an object or an array, indented like the one before it. wrapped is an
// object or an array that holds just that member.
func add(text []byte, spans []span, open int, wrapped []byte) []byte {
	member := wrapped[1 : len(wrapped)-1]
	if len(spans) == 0 {
		return slices.Concat(text[:open], member, text[open:])
	}
	last := spans[len(spans)-1]
	indent := text[len(bytes.TrimRight(text[:last.start], space)):last.start]
	if len(indent) == 0 {
		indent = []byte(" ")
	}
	return slices.Concat(text[:last.end], []byte(","), indent, member, text[last.end:])
}

// spansOf lists what is inside an object or an array, and returns the offset after its opening bracket.
func spansOf(text []byte) (spans []span, open int) {
	dec := jsontext.NewDecoder(bytes.NewReader(text))
	bracket, _ := dec.ReadToken() // The text is valid, so nothing here can fail.
	isObject := bracket.Kind() == '{'
	open = int(dec.InputOffset())
	for !strings.ContainsRune("}]\x00", rune(dec.PeekKind())) {
		raw, _ := dec.ReadValue()
		at := span{name: strconv.Itoa(len(spans)), start: int(dec.InputOffset()) - len(raw)}
		if isObject {
			_ = json.Unmarshal(raw, &at.name)
			raw, _ = dec.ReadValue()
		}
		at.end = int(dec.InputOffset())
		at.value = at.end - len(raw)
		spans = append(spans, at)
	}
	return spans, open
}

// find looks for a key as the pair's reader does.
func find(spans []span, name string) int {
	if i := slices.IndexFunc(spans, func(s span) bool { return s.name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(spans, func(s span) bool { return sameKey(s.name, name) })
}

var separators = strings.NewReplacer("_", "", "-", "")

func sameKey(a, b string) bool {
	return strings.EqualFold(separators.Replace(a), separators.Replace(b))
}

func nest(value any, path []string) any {
	for _, name := range slices.Backward(path) {
		if name == atEnd {
			value = []any{value}
		} else {
			value = map[string]any{name: value}
		}
	}
	return value
}

func oneLine(value any) []byte {
	text, _ := json.Marshal(value, jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true), jsontext.AllowInvalidUTF8(true))
	return text
}
