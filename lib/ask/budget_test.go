package ask

import (
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

func TestBudgetCoversAllAttemptsAndIsFinal(t *testing.T) {
	r := newRig(t, `, "budget": {"tokens": 100}`, "one:a", "one:b", "one:c")
	r.journal.history.Attempts = []task.Attempt{{Purpose: task.Auditing, Usage: model.Usage{Output: 40}}}
	r.play("a", tokens(40), failure(noModel))
	r.play("b", tokens(15), tokens(15))
	r.fails("budget", "a", "b")
	if h := r.journal.history; h.Attempts[2].KilledBy != "budget" || h.Usage.Tokens() != 110 || len(r.ledger(ledger.Kill)) != 1 {
		t.Errorf("the history is %+v", h)
	}
	r.journal.history.Forgive()
	r.fails("budget")
}

func TestPriceStandsInUntilTheCostIsKnown(t *testing.T) {
	r := newRig(t, `, "budget": {"usd": 5}`, "one:a")
	r.chain[0].Price = &model.Price{Output: 2}
	r.play("a", tokens(1e6), model.Event{Kind: model.Used, Usage: &model.Usage{USD: new(1.5)}}, done("ok"))
	r.play("a", tokens(2e6))
	r.answers("BRIEF", "a")
	r.fails("budget", "a")
	if u := r.journal.history.Usage; math.Abs(u.Dollars()-5.5) > 1e-9 || !u.Estimated {
		t.Errorf("spent $%g, estimated: %v", u.Dollars(), u.Estimated)
	}
}

func TestPing(t *testing.T) {
	plain, secure := httptest.NewServer(http.NotFoundHandler()), httptest.NewTLSServer(http.NotFoundHandler())
	defer plain.Close()
	defer secure.Close()
	frozen, err := net.Listen("tcp", "127.0.0.1:0") // the kernel accepts for it
	check(t, err)
	defer frozen.Close()
	gone := httptest.NewServer(nil)
	gone.Close()
	for endpoint, dead := range map[string]bool{plain.URL: false, secure.URL: false, "http://" + frozen.Addr().String(): true, gone.URL: true} {
		silent := make(chan struct{}, 1)
		ping(endpoint, 0, silent)
		if !canPing(endpoint) || (len(silent) == 1) != dead {
			t.Errorf("%s: want dead to be %v", endpoint, dead)
		}
	}
	t.Setenv("HTTPS_PROXY", "http://proxy.invalid")
	if canPing("") || canPing("https://models.invalid/v1") || !canPing(secure.URL) {
		t.Error("only a direct endpoint can be judged")
	}
}
