package harness

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"fleetkit/lib/proc"
)

// Query is a question to the harness's program, which no model hears.
type Query struct {
	Args, Env []string
	Stdin     string
	// Answered is for a program that drops its requests when stdin ends. Stdin then stays open
	// until this is true of the output so far.
	Answered func(stdout []byte) bool
	// followUp, beside Answered, returns what the output so far calls for on stdin, if anything.
	FollowUp func(stdout []byte) string
}

// Output is Ask for a query that has only arguments and stdin.
func (h *Harness) Output(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	return h.Ask(ctx, Query{Args: args, Stdin: stdin})
}

// Ask runs the harness's program in an empty directory, where no project's config applies.
func (h *Harness) Ask(ctx context.Context, q Query) ([]byte, error) {
	dir, err := os.MkdirTemp("", "fleet-catalog")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	cmd, err := h.command(dir, q.Args, q.Env)
	if err != nil {
		return nil, err
	}
	// The output goes to a file, because opencode may exit before a pipe has taken all of a long listing.
	stdout, err := os.CreateTemp("", "fleet-catalog")
	if err != nil {
		return nil, err
	}
	defer os.Remove(stdout.Name())
	defer stdout.Close()
	stderr := &proc.Tail{Max: 1 << 10}
	cmd.Stdin = strings.NewReader(q.Stdin)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if q.Answered != nil {
		// With any stdin but a file, the wait for a program that has gone unanswered would never end.
		stdin, more, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer stdin.Close()
		defer more.Close()
		if _, err := io.WriteString(more, q.Stdin); err != nil { // A query is far smaller than a pipe.
			return nil, err
		}
		cmd.Stdin = stdin
		cmd.Stdout = io.MultiWriter(stdout, &answerWatcher{query: q, more: more})
	}
	if err := proc.Run(ctx, cmd); err != nil {
		return nil, fmt.Errorf("%s %s: %w%s", h.Command, strings.Join(q.Args, " "), err, strings.TrimSuffix(": "+stderr.String(), ": "))
	}
	return os.ReadFile(stdout.Name())
}

// answerWatcher collects a program's output. It sends the query's follow-ups, and closes stdin once it has the answer.
type answerWatcher struct {
	query  Query
	stdout []byte
	more   io.WriteCloser // the rest of stdin
}

func (w *answerWatcher) Write(p []byte) (int, error) {
	w.stdout = append(w.stdout, p...)
	if w.query.Answered(w.stdout) {
		_ = w.more.Close() // Later output finds it closed already.
		return len(p), nil
	}
	if w.query.FollowUp != nil {
		// Nobody may be reading any more, and then the write ends only with the query.
		go io.WriteString(w.more, w.query.FollowUp(w.stdout)) //nolint:errcheck // The program's exit tells of that.
	}
	return len(p), nil
}
