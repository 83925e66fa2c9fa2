package push

import (
	"context"
	"fmt"
	"os"

	"fleetkit/lib/home"
	"fleetkit/lib/lane"
)

// Send gives a lane the pack that the home named by from has made, in one round trip.
func (p *Pack) Send(ctx context.Context, from *home.Home, to *lane.Lane, opts Options) *Report {
	r, err := p.send(ctx, from, to, opts)
	if err != nil {
		r = p.failure(err)
	}
	r.Lane = to.Name
	return r
}

func (p *Pack) send(ctx context.Context, from *home.Home, to *lane.Lane, opts Options) (*Report, error) {
	if !to.Local() {
		argv := []string{"config-push", "receive", "--relaunching=" + opts.Relaunching}
		if opts.DryRun {
			argv = append(argv, "--dry-run")
		}
		var r Report
		err := to.Ask(ctx, p, &r, argv...)
		if err == nil && len(r.Items) != len(p.Pair)+len(p.Files) {
			err = fmt.Errorf("lane %s did not report on every file; install the same release on both", to.Name)
		}
		return &r, err
	}
	h, err := home.Find(home.Expand(to.Home))
	if err != nil {
		return nil, err
	}
	ours, _ := os.Stat(from.Config())
	if theirs, err := os.Stat(h.Config()); err == nil && os.SameFile(ours, theirs) {
		return nil, errSameHome(h)
	}
	return p.Receive(ctx, h, opts), nil
}
