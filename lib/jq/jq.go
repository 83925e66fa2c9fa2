// Package jq runs jq expressions, each evaluation within a time limit.
package jq

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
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
	for it := q.code.RunWithContext(ctx, input); ; {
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
		if results[i], err = gojq.Marshal(v); err != nil {
			return nil, err
		}
	}
	return results, nil
}
