// Package jq runs jq expressions, each evaluation within a time limit.
package jq

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/itchyny/gojq"

	"fleetkit/lib/fault"
)

// Limit bounds one evaluation.
const Limit = time.Second

// Query is a compiled expression. It is safe for concurrent use.
type Query struct {
	source string
	code   *gojq.Code
}

// Compile parses an expression.
func Compile(source string) (*Query, error) {
	parsed, err := gojq.Parse(source)
	if err == nil {
		var code *gojq.Code
		if code, err = gojq.Compile(parsed); err == nil {
			return &Query{source, code}, nil
		}
	}
	return nil, fault.Refuse(fault.BadJQ, "jq expression %q: %v; correct the expression", source, err)
}

func (q *Query) String() string { return q.source }

// Input decodes JSON into the form that Run takes. Numbers keep every digit.
func Input(data []byte) (any, error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	var v any
	err := dec.Decode(&v)
	return v, err
}

// Run returns every value that the expression yields for an input made by Input.
func (q *Query) Run(input any) ([]any, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Limit)
	defer cancel()
	var values []any
	it := q.code.RunWithContext(ctx, input)
	for {
		v, ok := it.Next()
		if !ok {
			return values, nil
		}
		err, failed := v.(error)
		if !failed {
			values = append(values, v)
			continue
		}
		if halt, ok := errors.AsType[*gojq.HaltError](err); ok && halt.Value() == nil {
			return values, nil
		}
		return nil, q.failed(ctx, err)
	}
}

func (q *Query) failed(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fault.Refuse(fault.BadJQ, "jq expression %q ran past the limit of %s; simplify it", q.source, Limit)
	}
	return fault.Refuse(fault.BadJQ, "jq expression %q: %v", q.source, err)
}

// Filter runs the expression on one JSON document and returns each result as JSON.
func (q *Query) Filter(data []byte) ([][]byte, error) {
	input, err := Input(data)
	if err != nil {
		return nil, err
	}
	values, err := q.Run(input)
	if err != nil {
		return nil, err
	}
	results := make([][]byte, len(values))
	for i, v := range values {
		results[i], err = gojq.Marshal(v)
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// Switch tries predicates in order. They are one program, since starting an evaluation costs
// more than a predicate usually does.
type Switch struct {
	cases   []*Query
	program *Query
}

// NewSwitch joins predicates. A nil one is never true.
func NewSwitch(cases []*Query) (*Switch, error) {
	var source strings.Builder
	for i, q := range cases {
		if q != nil {
			// Each predicate first yields its index, which tells First whose result or error follows.
			fmt.Fprintf(&source, "%d, if (%s\n\n) then true else empty end, ", i, q.source)
		}
	}
	program, err := Compile(source.String() + "empty")
	return &Switch{cases, program}, err
}

// First returns the index of the first predicate that yields something other than false or
// null, or -1. With an error, it is the index of the one that failed.
func (s *Switch) First(input any) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Limit)
	defer cancel()
	at := 0
	it := s.program.code.RunWithContext(ctx, input)
	for {
		v, _ := it.Next()
		switch v := v.(type) {
		case int:
			at = v
		case bool:
			return at, nil
		case error:
			return at, s.cases[at].failed(ctx, v)
		default:
			return -1, nil
		}
	}
}
