package lane

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/proc"
)

// Pipe is Run for a program whose failure is an error, in its own words.
func (l *Lane) Pipe(ctx context.Context, stdin io.Reader, stdout io.Writer, argv ...string) error {
	stderr := proc.Tail{Max: 2 << 10}
	exit, err := l.Run(ctx, Call{Argv: argv, Stdin: stdin, Stdout: stdout, Stderr: &stderr})
	if err == nil && exit != 0 {
		err = fault.New(exit, fault.LaneRefused, "lane %s: %s", l.Name, strings.TrimPrefix(stderr.String(), argv[0]+": "))
	}
	return err
}

// Ask runs a program with in as JSON on its stdin, and fills out, unless that is nil, from
// what it prints. One that prints an answer may exit as it likes, and one that prints an
// object with nothing but an "error" has failed with that.
func (l *Lane) Ask(ctx context.Context, in, out any, argv ...string) error {
	input, err := jsonx.Marshal(in)
	if err != nil {
		return err
	}
	var stdout bytes.Buffer
	err = l.Pipe(ctx, bytes.NewReader(input), &stdout, argv...)
	var failure struct {
		Error *fault.Error `json:"error"`
	}
	switch {
	case err != nil && (stdout.Len() == 0 || !fault.Is(err, fault.LaneRefused)):
		return err
	case json.Unmarshal(stdout.Bytes(), &failure, jsonx.Strict) == nil && failure.Error != nil:
		return fmt.Errorf("lane %s: %w", l.Name, failure.Error)
	case out == nil:
		return err
	}
	if err := json.Unmarshal(stdout.Bytes(), out); err != nil {
		return fmt.Errorf("lane %s: cannot read its answer: %w; install the same release on both", l.Name, err)
	}
	return nil
}
