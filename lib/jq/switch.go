package jq

import (
	"context"
	"fmt"
	"strings"
)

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
		if q != nil { // each announces itself, so that an error can be laid at its door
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
	for at, it := 0, s.program.code.RunWithContext(ctx, input); ; {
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
