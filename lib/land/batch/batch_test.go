package batch

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

const shared Check = "shared"

// world is a queue of numbered changes and a branch, where a function says which checks a set of changes fails.
type world struct {
	fails   func(in []int, check Check) bool
	changes map[int]Change
	onBase  func(change int, check Check) bool

	queue, landed, guilty, stranded []int
	batch                           []int
	known                           map[string]bool
	runs                            map[Check]int
}

func newWorld(n int, fails func(in []int, check Check) bool) *world {
	w := &world{fails: fails, changes: map[int]Change{}, known: map[string]bool{}, runs: map[Check]int{}}
	w.onBase = func(_ int, check Check) bool { return !fails(nil, check) }
	for i := range n {
		w.queue = append(w.queue, i)
		w.changes[i] = Change{shared: Project}
	}
	return w
}

func (w *world) test(n int, checks []Check, again bool) (Failures, error) {
	in := slices.Concat(w.landed, w.batch[:n])
	failures := Failures{}
	for _, check := range checks {
		key := fmt.Sprint(in, check)
		if _, known := w.known[key]; !known || again {
			w.runs[check]++
			w.known[key] = w.fails(in, check)
		}
		if w.known[key] {
			failures[check] = Failed
		}
	}
	return failures, nil
}

func (w *world) Prove(n int, checks []Check) (Failures, error) { return w.test(n, checks, false) }
func (w *world) Probe(n int, checks []Check) (Failures, error) { return w.test(n, checks, false) }
func (w *world) Retry(n int, checks []Check) (Failures, error) { return w.test(n, checks, true) }

func (w *world) PassesOnBase(i int, check Check) (bool, error) {
	return w.onBase(w.batch[i], check), nil
}

// try decides on a batch, and holds that what lands has been seen to pass all that it owes.
func (w *world) try(t *testing.T, batch []int, size int) Decision {
	w.batch = batch
	var changes []Change
	for _, id := range batch {
		changes = append(changes, w.changes[id])
	}
	d, err := Decide(w, changes, size)
	if err != nil {
		t.Fatal(err)
	}
	w.landed = append(w.landed, batch[:d.Land]...)
	for _, change := range changes[:d.Land] {
		for check := range change {
			if failed, known := w.known[fmt.Sprint(w.landed, check)]; (failed || !known) && !slices.Contains(d.LeftOut, check) {
				t.Fatalf("%v has landed with no pass of %s", w.landed, check)
			}
		}
	}
	if len(d.Guilty) > 0 {
		w.guilty = append(w.guilty, batch[0])
	}
	return d
}

func (w *world) strand(batch []int, d Decision) {
	for i := range d.Stranded {
		w.stranded = append(w.stranded, batch[i])
	}
}

// drain serves the queue as a leader does.
func (w *world) drain(t *testing.T) {
	for size, rounds := FirstSize, 0; len(w.queue) > 0; rounds++ {
		if rounds > 1000 {
			t.Fatalf("%v stays in the queue", w.queue)
		}
		batch := slices.Clone(w.queue[:min(size, len(w.queue))])
		d := w.try(t, batch, size)
		size = d.NextSize
		if len(d.Stranded) > 0 && len(batch) < len(w.queue) {
			continue
		}
		mended := false
		for _, i := range d.Alone {
			alone := w.try(t, batch[i:i+1], 1)
			w.strand(batch[i:], alone)
			mended = mended || alone.Land > 0
		}
		if !mended {
			w.strand(batch, d)
		}
		gone := slices.Concat(w.landed, w.guilty, w.stranded)
		w.queue = slices.DeleteFunc(w.queue, func(id int) bool { return slices.Contains(gone, id) })
	}
	slices.Sort(w.stranded)
}

func brokenBy(bad ...int) func([]int, Check) bool {
	return func(in []int, _ Check) bool {
		return slices.ContainsFunc(in, func(id int) bool { return slices.Contains(bad, id) })
	}
}

func TestGoodWorkDoublesTheBatch(t *testing.T) {
	w := newWorld(100, brokenBy())
	w.drain(t)
	if len(w.landed) != 100 || w.runs[shared] != 4 {
		t.Errorf("%d have landed in %d runs", len(w.landed), w.runs[shared])
	}
}

func TestFiveBadOfAHundred(t *testing.T) {
	const seeds = 300
	total, worst := 0, 0
	for seed := range uint64(seeds) {
		bad := rand.New(rand.NewPCG(seed, 1)).Perm(100)[:5]
		slices.Sort(bad)
		w := newWorld(100, brokenBy(bad...))
		w.drain(t)
		if !slices.Equal(w.guilty, bad) || len(w.landed) != 95 || !slices.IsSorted(w.landed) {
			t.Fatalf("seed %d: %v are bad, and %v are refused", seed, bad, w.guilty)
		}
		total += w.runs[shared]
		worst = max(worst, w.runs[shared])
	}
	t.Logf("%.1f runs on average, and %d at worst", float64(total)/seeds, worst)
	if worst > 45 {
		t.Errorf("it took %d runs", worst)
	}
}

// With any checks and any pairs that clash, the outcome is that of landing one at a time.
func TestTheOutcomeIsThatOfSerialLandings(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 2))
		n := 1 + random.IntN(30)
		clashes := map[Check][2]int{}
		for i := range random.IntN(6) {
			clashes[Check(fmt.Sprint("suite", i))] = [2]int{random.IntN(n), random.IntN(n)}
		}
		w := newWorld(n, func(in []int, check Check) bool {
			var owner int
			if _, err := fmt.Sscanf(string(check), "own%d", &owner); err == nil {
				return !slices.Contains(in, owner)
			}
			pair, ok := clashes[check]
			return ok && slices.Contains(in, pair[0]) && slices.Contains(in, pair[1])
		})
		var serial []int
		for id := range n {
			w.changes[id][Check(fmt.Sprint("own", id))] = Own
			passes := true
			for check := range clashes {
				w.changes[id][check] = Project
				passes = passes && !w.fails(append(slices.Clone(serial), id), check)
			}
			if passes {
				serial = append(serial, id)
			}
		}
		w.drain(t)
		if !slices.Equal(w.landed, serial) || len(w.stranded) > 0 {
			t.Fatalf("seed %d: %v have landed, and one at a time %v would", seed, w.landed, serial)
		}
	}
}

func TestWhoseFaultAFailureIs(t *testing.T) {
	for _, c := range []struct {
		reason            Reason
		tipFails, onBase  bool
		lands, isStranded bool
	}{
		{reason: Project},
		{reason: Project, tipFails: true, isStranded: true},
		{reason: Own, onBase: true},
		{reason: Own, tipFails: true},
		{reason: Own, tipFails: true, onBase: true, isStranded: true},
		{reason: Landed},
		{reason: Landed, tipFails: true, lands: true},
	} {
		w := newWorld(1, func(in []int, _ Check) bool { return c.tipFails || len(in) > 0 })
		w.changes[0] = Change{shared: c.reason}
		w.onBase = func(int, Check) bool { return c.onBase }
		w.drain(t)
		if (len(w.landed) == 1) != c.lands || (len(w.stranded) == 1) != c.isStranded {
			t.Errorf("%+v: landed %v, stranded %v", c, w.landed, w.stranded)
		}
	}
}

func TestARedTipStrandsAllAtOnce(t *testing.T) {
	w := newWorld(100, func([]int, Check) bool { return true })
	w.onBase = func(int, Check) bool { return true }
	w.drain(t)
	if len(w.stranded) != 100 || w.runs[shared] != 3 {
		t.Errorf("%d are stranded after %d runs", len(w.stranded), w.runs[shared])
	}
}

func TestTheMendLandsFirstWhereverItWaits(t *testing.T) {
	const mend, bad = 70, 20
	w := newWorld(100, func(in []int, _ Check) bool { return !slices.Contains(in, mend) || slices.Contains(in, bad) })
	w.onBase = func(id int, _ Check) bool { return id != mend }
	w.drain(t)
	if len(w.landed) != 99 || w.landed[0] != mend || !slices.Equal(w.guilty, []int{bad}) {
		t.Errorf("landed %v, guilty %v", w.landed, w.guilty)
	}
}

func TestOnlyTheCulpritIsRetried(t *testing.T) {
	first := true
	w := newWorld(8, func([]int, Check) bool {
		defer func() { first = false }()
		return first
	})
	w.drain(t)
	if len(w.landed) != 8 {
		t.Errorf("after one flake, %v have landed", w.landed)
	}
}
