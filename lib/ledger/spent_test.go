package ledger

import (
	"bytes"
	"os"
	"sync"
	"testing"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

var midnight = time.Date(2026, 3, 10, 0, 0, 0, 0, time.UTC)

// attempts returns n lines of ledger that cost the given dollars each.
func attempts(t *testing.T, n int, at time.Time, dollars float64) []byte {
	t.Helper()
	line, err := jsonx.Marshal(Entry{Version: 1, At: at, Kind: Attempt, Usage: model.Usage{USD: &dollars}})
	must(t, err)
	return bytes.Repeat(append(line, '\n'), n)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantSpent(t *testing.T, h *home.Home, since time.Time, want float64) {
	t.Helper()
	if got, err := SpentSince(h, since); err != nil || got != want {
		t.Errorf("since %s: got $%v, %v; want $%v", since, got, err, want)
	}
}

// cachedHome returns a home whose ledger of 1,000 one-dollar attempts has been summed.
func cachedHome(t *testing.T) *home.Home {
	t.Helper()
	h := &home.Home{Dir: t.TempDir()}
	wantSpent(t, h, midnight, 0)
	must(t, disk.Write(Path(h), attempts(t, 1000, midnight, 1), disk.PrivateFile))
	wantSpent(t, h, midnight, 1000)
	return h
}

// spoilFirstLine changes the ledger where only a reading from its start would notice.
func spoilFirstLine(t *testing.T, h *home.Home) {
	t.Helper()
	file, err := os.OpenFile(Path(h), os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()
	_, err = file.WriteString("spoilt")
	must(t, err)
}

func TestSpendingIsNotParsedTwiceInAnyZoneOrOnTheNextDay(t *testing.T) {
	h := cachedHome(t)
	spoilFirstLine(t, h)
	kathmandu := time.Date(2026, 3, 10, 0, 0, 0, 0, time.FixedZone("", (5*60+45)*60))
	honolulu := time.Date(2026, 3, 10, 0, 0, 0, 0, time.FixedZone("", -10*60*60))
	tomorrow := midnight.AddDate(0, 0, 1)
	for _, line := range [][]byte{
		attempts(t, 1, kathmandu.Add(-time.Millisecond), 0.5),
		attempts(t, 1, kathmandu, 0.25),
		attempts(t, 1000, tomorrow, 2),
		attempts(t, 1, honolulu, 4),
		[]byte(`{"at": "2026-03-11T00:00:00Z", "kind": "verdict", "usage": {"usd": 7}}`),
	} {
		must(t, disk.AppendLine(Path(h), line, false))
	}
	wantSpent(t, h, tomorrow, 2000)
	wantSpent(t, h, honolulu, 2004)
	wantSpent(t, h, midnight, 3004)
	wantSpent(t, h, kathmandu, 3004.25)

	// The cache does not reach back this far, so the spoilt line is seen at last.
	wantSpent(t, h, midnight.AddDate(0, 0, -7), 3003.75)
}

func TestSpendingFollowsALedgerThatWasChanged(t *testing.T) {
	inPlace := func(path string, text []byte) error { return os.WriteFile(path, text, 0o600) }
	replace := func(path string, text []byte) error { return disk.Write(path, text, disk.PrivateFile) }
	for name, c := range map[string]struct {
		write func(string, []byte) error
		text  []byte
		want  float64
	}{
		"emptied":                    {inPlace, nil, 0},
		"cut":                        {inPlace, attempts(t, 10, midnight, 1), 10},
		"cut and grown again":        {inPlace, attempts(t, 1500, midnight, 2), 3000},
		"replaced with the same end": {replace, append(attempts(t, 1, midnight, 5), attempts(t, 999, midnight, 1)...), 1004},
	} {
		t.Run(name, func(t *testing.T) {
			h := cachedHome(t)
			must(t, c.write(Path(h), c.text))
			wantSpent(t, h, midnight, c.want)
		})
	}
}

func TestSpendingSurvivesADamagedCache(t *testing.T) {
	h := cachedHome(t)
	good, err := os.ReadFile(h.State(spendingCache))
	must(t, err)
	for _, damaged := range [][]byte{
		nil,
		good[:len(good)/2],
		[]byte(`{"offset": -5}`),
		bytes.Replace(good, []byte(`"dollars":1000`), []byte(`"dollars":1`), 1),
	} {
		must(t, os.WriteFile(h.State(spendingCache), damaged, 0o600))
		wantSpent(t, h, midnight, 1000)
	}
	must(t, os.Remove(h.State(spendingCache)))
	must(t, os.Mkdir(h.State(spendingCache), 0o700))
	wantSpent(t, h, midnight, 1000)
}

func TestSpendingWithConcurrentCallers(t *testing.T) {
	h := cachedHome(t)
	lines := attempts(t, 500, midnight, 1)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if err := disk.AppendLine(Path(h), lines, false); err != nil {
				t.Error(err)
			}
			if got, err := SpentSince(h, midnight); err != nil || got < 1500 || got > 5000 {
				t.Errorf("got $%v, %v; want $1500 to $5000", got, err)
			}
		})
	}
	callers.Wait()
	wantSpent(t, h, midnight, 5000)
}
