package terminal

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"fleetkit/lib/review"
	"fleetkit/lib/view"
)

func fleetNeeding(what string, ids ...string) *view.Fleet {
	f := &view.Fleet{}
	for _, id := range ids {
		f.Needs = append(f.Needs, view.Need{ID: id, What: label{Text: what}})
	}
	return f
}

func TestReviewKeepsItsPlace(t *testing.T) {
	r := &reviewing{busy: map[string]string{}}
	expect := func(when, want string) {
		t.Helper()
		if got, _ := r.subject(); got.ID != want {
			t.Fatalf("%s: %q is in sight, want %q", when, got.ID, want)
		}
	}
	r.show(fleetNeeding("failed", "a", "b"))
	r.show(fleetNeeding("failed", "urgent", "a", "b"))
	expect("another has become more urgent", "a")
	r.press("n", Screen{})
	expect("skipped", "urgent")
	r.busy["urgent"] = "retry"
	r.show(r.fleet)
	expect("acted on", "b")
	r.press("n", Screen{})
	if r.finished() {
		t.Fatal("finished while an action is under way")
	}
	r.show(fleetNeeding("approved", "a"))
	expect("a skipped task needs something else", "a")
}

func TestKeysAreWholeThoughReadsCutThem(t *testing.T) {
	var terminal tty
	got := slices.Concat(terminal.heard("a\x1b[20"), terminal.heard("1~\xe6"), terminal.heard("\x9b\xb8b\x1b"))
	if want := []string{"a", "\x1b[201~", "書", "b", escape}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAKeyActsOnlyOnWhatWasSeen(t *testing.T) {
	sighting := func(what, id string) review.Sighting { return review.Items(fleetNeeding(what, id))[0].Sighting() }
	s := sight{known: sighting("approved", "a")}
	var now time.Time
	for _, press := range []struct {
		after   time.Duration
		shown   review.Sighting
		refusal string
	}{
		{time.Second, sighting("held", "a"), "has changed"},
		{500 * time.Millisecond, sighting("held", "a"), "came twice"},
		{500 * time.Millisecond, sighting("held", "a"), "came twice"}, // The key is still held down.
		{time.Second, sighting("held", "a"), "<nil>"},
		{time.Second, sighting("held", "b"), "taken the place of a"},
		{time.Second, sighting("held", "b"), "<nil>"},
	} {
		now = now.Add(press.after)
		s.hear("y", now)
		if got := fmt.Sprint(s.admit(press.shown)); !strings.Contains(got, press.refusal) {
			t.Errorf("at %s: got %q, want %q", now.Format(time.StampMilli), got, press.refusal)
		}
	}
}

func TestPastedTextNeitherSendsNorCancels(t *testing.T) {
	q := newQuestion(review.Item{}, review.Action{Command: "control send a 'ANSWER'"}, nil)
	for _, key := range []string{"a", enter, ctrlC, escape, "b"} {
		if cancelled := q.press(key, true); cancelled || q.answered() {
			t.Fatalf("a pasted %q has ended the question", key)
		}
	}
	if q.words[0] != "a\nb" {
		t.Errorf("the answer is %q", q.words[0])
	}
}
