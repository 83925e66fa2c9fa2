package jsonx

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/fault"
)

const space = " \t\r\n"

// Strict makes Decode refuse unknown keys, naming the nearest known one.
var Strict = json.RejectUnknownMembers(true)

// Decode fills v from a file's bytes, which must hold exactly one JSON document.
func Decode(name string, data []byte, v any, opts ...json.Options) error {
	return Start(name).Decode(Text(data), v, opts...)
}

// Decode fills v from the one JSON document in text, which starts at p.
func (p Position) Decode(text []byte, v any, opts ...json.Options) error {
	if err := p.check(text); err != nil {
		return err
	}
	return p.explain(text, json.Unmarshal(text, v, opts...))
}

// check refuses whatever is wrong with text regardless of its meaning.
func (p Position) check(text []byte) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	for {
		_, err := dec.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return fault.Refuse(fault.BadJSON, "%s is empty; it must hold one JSON document", p.Name)
		case err != nil:
			return p.explain(text, err)
		case dec.StackDepth() > MaxDepth:
			return fault.Refuse(fault.TooDeep, "%s: JSON is nested past the limit of %d levels; flatten it",
				p.after(text[:dec.InputOffset()-1]), MaxDepth)
		case dec.StackDepth() > 0:
			continue
		}
		rest := bytes.TrimLeft(text[dec.InputOffset():], space)
		if len(rest) == 0 {
			return nil
		}
		at := p.after(text[:len(text)-len(rest)])
		if rest[0] == '{' || rest[0] == '[' {
			return fault.Refuse(fault.SecondDocument, "%s: a second JSON document starts here; merge it into the first", at)
		}
		return fault.Refuse(fault.BadJSON, "%s: malformed JSON: text follows the end of the document; remove it", at)
	}
}

// explain rewrites an error of the JSON package in the terms of the person who wrote text.
func (p Position) explain(text []byte, err error) error {
	at := func(offset int64) Position { return p.after(text[:min(int(offset), len(text))]) }
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		switch {
		case errors.Is(e, jsontext.ErrDuplicateName):
			return fault.Refuse(fault.DuplicateKey, "%s: duplicate key %q; keep one of the two", at(e.ByteOffset), e.JSONPointer.LastToken())
		case errors.Is(e, io.ErrUnexpectedEOF):
			return fault.Refuse(fault.BadJSON, "%s: malformed JSON: the text ends early; look for a missing quote or bracket", at(e.ByteOffset))
		}
		return fault.Refuse(fault.BadJSON, "%s: malformed JSON: %v; %s", at(e.ByteOffset), e.Err, remedy(text, min(int(e.ByteOffset), len(text))))
	}
	e, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	if errors.Is(e, json.ErrUnknownName) {
		key := e.JSONPointer.LastToken()
		return fault.Refuse(fault.UnknownKey, "%s: unknown key %q; the nearest known one is %q",
			at(e.ByteOffset), key, strings.Join(fault.Nearest(key, Keys(e.GoType), 1), ""))
	}
	where := cmp.Or(strings.ReplaceAll(strings.TrimPrefix(string(e.JSONPointer), "/"), "/", "."), "the document")
	if e.Err != nil && e.JSONValue == nil {
		return fault.Refuse(fault.BadValue, "%s: %s: %v", at(e.ByteOffset), where, e.Err)
	}
	return fault.Refuse(fault.BadValue, "%s: %s must be %s, not %s", at(e.ByteOffset), where, wanted(e.GoType), found(e))
}

// remedy says how to mend a syntax error at an offset, if it is one of the common mistakes.
func remedy(text []byte, offset int) string {
	before, rest := bytes.TrimRight(text[:offset], space), text[offset:]
	next, size := utf8.DecodeRune(rest)
	if next == ',' {
		before = rest[:1]
		next, size = utf8.DecodeRune(bytes.TrimLeft(rest[1:], space))
	}
	switch {
	case (next == '}' || next == ']') && bytes.HasSuffix(before, []byte(",")):
		return "JSON takes no comma before a closing bracket"
	case next == '/' || next == '#':
		return "JSON has no comments"
	case next == utf8.RuneError && size == 1, next == 0:
		return "the text must be UTF-8, or UTF-16 with a byte order mark"
	}
	return "correct it there"
}

// Keys lists the JSON names of a struct's fields.
func Keys(t reflect.Type) []string {
	var keys []string
	for _, f := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

func wanted(t reflect.Type) string {
	switch k := t.Kind(); {
	case k == reflect.String, reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "a string"
	case k == reflect.Bool:
		return "true or false"
	case k == reflect.Slice:
		return "an array"
	case k == reflect.Float64:
		return "a number"
	case k >= reflect.Int && k <= reflect.Uint64:
		return "a whole number"
	}
	return "an object"
}

func found(e *json.SemanticError) string {
	switch {
	case e.JSONValue != nil:
		return fmt.Sprintf("%.40s", e.JSONValue)
	case e.JSONKind == '{':
		return "an object"
	case e.JSONKind == '[':
		return "an array"
	case e.JSONKind == '"', e.JSONKind == '0':
		return "a " + e.JSONKind.String()
	}
	return e.JSONKind.String()
}

// Marshal encodes v on one line. Map keys are sorted, and bytes that are not UTF-8, which
// an agent or a check may print, become U+FFFD.
func Marshal(v any) ([]byte, error) {
	return json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}
