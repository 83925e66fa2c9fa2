package cli

import (
	"context"
	"io"
	"os"
	"sync/atomic"
)

// firstOnly lets one task through, be it from this home or from a lane.
type firstOnly struct {
	cancel context.CancelFunc // nil for a command that writes all its tasks
	taken  atomic.Bool
}

// UntilFirst makes Emit write only one task. The context that it returns then ends.
func (a *App) UntilFirst(ctx context.Context) context.Context {
	ctx, a.first.cancel = context.WithCancel(ctx)
	return ctx
}

func (f *firstOnly) admits() bool {
	if f.cancel == nil {
		return true
	}
	defer f.cancel()
	return f.taken.CompareAndSwap(false, true)
}

// DrainInput reads stdin to its end, so that the command which writes there is not cut short by a closed pipe.
func DrainInput(ctx context.Context) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(io.Discard, os.Stdin) // An input that cannot be read has ended too.
	}()
	select {
	case <-drained:
	case <-ctx.Done():
	}
}
