package acp

import (
	"bytes"
	"context"
	"errors"
	"time"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/jsonrpc"
	"fleetkit/lib/harness/wire"
)

// Catalog is what a new session of an agent offers.
type Catalog struct {
	Models  []harness.Model
	Default string
}

// linger is how long an agent that has answered gets to leave by itself.
const linger = 3 * time.Second

// ReadCatalog opens a session in dir, and sends no prompt. q is the agent's command line.
func ReadCatalog(ctx context.Context, h *harness.Harness, d Dialect, q harness.Query, dir string) (Catalog, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	in := &inquiry{dir: dir}
	in.Call(initialize, d.greeting())
	q.Stdin = string(in.Take())
	q.FollowUp = func([]byte) string { return string(in.Take()) }
	q.Answered = func(stdout []byte) bool {
		in.read(stdout)
		if in.done {
			time.AfterFunc(linger, cancel)
		}
		return in.done
	}
	_, err := h.Ask(ctx, q)
	switch {
	case in.done:
		return in.offer.catalog(d), in.err
	case err != nil:
		return Catalog{}, err
	}
	return Catalog{}, errors.New("it ended without opening a session; check that its command line is the one for ACP")
}

// inquiry is the exchange that leads to a session's offer.
type inquiry struct {
	jsonrpc.Peer
	dir  string
	seen int // bytes of the output

	done  bool
	offer offer
	err   error
}

// read takes the whole lines that are new in the output so far.
func (in *inquiry) read(stdout []byte) {
	for line := range bytes.Lines(stdout[in.seen:]) {
		if in.done || !bytes.HasSuffix(line, []byte("\n")) {
			return
		}
		in.seen += len(line)
		var m message
		wire.Parse(line, &m)
		in.see(m)
	}
}

func (in *inquiry) see(m message) {
	switch {
	case m.IsRequest():
		in.Decline(m.ID)
	case m.IsReply() && m.Error != nil:
		in.err = failureOf(m.Error)
	case m.answers(initialize):
		in.err = m.Result.checkVersion()
		in.Call(newSession, opening("", in.dir))
	case m.answers(newSession):
		in.offer, in.done = m.Result.offer, true
	}
	in.done = in.done || in.err != nil
}

// catalog knows the efforts of the current model only.
func (o offer) catalog(d Dialect) Catalog {
	models := o.model()
	c := Catalog{Default: d.idOf(models.CurrentValue)}
	for _, each := range models.choices() {
		row := harness.Model{ID: d.idOf(each.Value), Description: each.Description, ContextWindow: o.window(each.Value)}
		if each.Value == models.CurrentValue {
			row.Efforts = o.effort().values()
		}
		c.Models = append(c.Models, row)
	}
	return c
}
