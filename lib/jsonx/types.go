package jsonx

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Object is a JSON object that keeps its members' order and their exact text.
type Object []Member

// Member is one key of an Object.
type Member struct {
	Name  string
	Value jsontext.Value
}

// Get returns a member's value, or nil.
func (o Object) Get(name string) jsontext.Value {
	for _, m := range o {
		if m.Name == name {
			return m.Value
		}
	}
	return nil
}

// With returns a copy in which a member is replaced where it stands, or else added last.
func (o Object) With(name string, value jsontext.Value) Object {
	o = slices.Clone(o)
	if i := slices.IndexFunc(o, func(m Member) bool { return m.Name == name }); i >= 0 {
		o[i].Value = value
		return o
	}
	return append(o, Member{name, value})
}

// Without returns a copy that lacks the named members.
func (o Object) Without(names ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool { return slices.Contains(names, m.Name) })
}

// MarshalJSONTo writes the members in order.
func (o Object) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := o.Begin(enc); err != nil {
		return err
	}
	return enc.WriteToken(jsontext.EndObject)
}

// Begin writes all but the closing brace, so that the caller can add members.
func (o Object) Begin(enc *jsontext.Encoder) error {
	if err := enc.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, m := range o {
		if err := enc.WriteToken(jsontext.String(m.Name)); err != nil {
			return err
		}
		if err := enc.WriteValue(m.Value); err != nil {
			return err
		}
	}
	return nil
}

// UnmarshalJSONFrom reads the members in order.
func (o *Object) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if open, err := dec.ReadToken(); err != nil {
		return err
	} else if open.Kind() != '{' {
		return &json.SemanticError{JSONKind: open.Kind(), GoType: reflect.TypeFor[struct{}]()}
	}
	*o = Object{}
	for {
		key, err := dec.ReadToken()
		if err != nil || key.Kind() == '}' {
			return err
		}
		name := key.String() // The next read invalidates the token.
		value, err := dec.ReadValue()
		if err != nil {
			return err
		}
		*o = append(*o, Member{name, value.Clone()})
	}
}

// List is an array that may be written as its only element.
type List[T any] []T

// UnmarshalJSONFrom reads an array, or one element.
func (l *List[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if kind := dec.PeekKind(); kind == '[' || kind == 'n' {
		return json.UnmarshalDecode(dec, (*[]T)(l))
	}
	*l = make(List[T], 1)
	return json.UnmarshalDecode(dec, &(*l)[0])
}

// Duration is a span of time written as a string such as "90s".
type Duration time.Duration

// D returns the span as the standard library has it.
func (d Duration) D() time.Duration { return time.Duration(d) }

func (d Duration) String() string { return d.D().String() }

// MarshalText writes the span as time.Duration does.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a span that is not negative.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(string(text)))
	if err != nil || parsed < 0 {
		return fmt.Errorf(`%q is not a duration; write it like "90s", "10m" or "1h30m"`, text)
	}
	*d = Duration(parsed)
	return nil
}

// OneOf sets *v to the allowed word that text spells in any letter case. It is the body of
// an enumeration's UnmarshalText.
func OneOf[T ~string](v *T, text []byte, allowed ...T) error {
	for _, word := range allowed {
		if strings.EqualFold(string(word), string(text)) {
			*v = word
			return nil
		}
	}
	words := make([]string, len(allowed))
	for i, word := range allowed {
		words[i] = string(word)
	}
	return &NotOneOf{string(text), words}
}

// NotOneOf is the error of OneOf.
type NotOneOf struct {
	Text    string
	Allowed []string
}

func (e *NotOneOf) Error() string { return fmt.Sprintf("%q is not one of %q", e.Text, e.Allowed) }
