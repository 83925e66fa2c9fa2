package task

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleetkit/lib/jsonx"
)

func parse(t *testing.T, text string) *Task {
	t.Helper()
	parsed, err := Parse(jsonx.Item{At: jsonx.Start("in"), Text: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func encode(t *testing.T, task *Task) string {
	t.Helper()
	text, err := jsonx.Marshal(task)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestOtherFieldsPassThrough(t *testing.T) {
	const fields = `{"z":{"b":1e400,"a":[1.50]},"brief":"Fix","done_when":"It works","n":12345678901234567890123`
	task := parse(t, fields+"}")
	task.Landed = &Landed{Commit: "c", Into: "main"}
	want := fields + `,"landed":{"commit":"c","into":"main"}}`
	var stored Task
	if err := jsonx.Decode("record", []byte(encode(t, task)), &stored); err != nil || encode(t, &stored) != want {
		t.Errorf("got %s, %v; want %s", encode(t, &stored), err, want)
	}
}

func TestAPipedCopyCannotChangeTheTask(t *testing.T) {
	stored := parse(t, `{"brief":"Fix","ticket":1}`)
	stored.Carry(parse(t, `{"brief":"Other","protect":[],"ticket":2,"note":"x","landed":{"commit":"c"}}`))
	if got, want := encode(t, stored), `{"brief":"Fix","ticket":2,"note":"x"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestIdentity(t *testing.T) {
	repo := t.TempDir()
	for _, dir := range []string{".git", "sub"} {
		if err := os.Mkdir(filepath.Join(repo, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	identity := func(dir, fields string) string {
		return parse(t, fmt.Sprintf(`{"repo":%q,%s}`, filepath.Join(repo, dir), fields)).Identity()
	}
	const plain = `"brief":"Fix","done_when":[{"run":"make"}]`
	for fields, same := range map[string]bool{
		`"done_when":"` + "`make`" + ` passes","brief":"Fix"`: true,
		plain + `,"id":"named","ticket":7,"needs":[]`:         true,
		plain + `,"base":"main"`:                              false,
		`"brief":"Fix","done_when":["make"]`:                  false,
	} {
		if (identity("sub", fields) == identity("", plain)) != same {
			t.Errorf("%s: want the same identity: %v", fields, same)
		}
	}
	if identity("..", plain) == identity("", plain) {
		t.Error("another repository gives the same identity")
	}
}

// Stored runs are found again by this hash, so no release may change it.
func TestTheDefaultIDIsStable(t *testing.T) {
	task := parse(t, `{"brief":"The login test is flaky. Find out why!","repo":"/no/such/repo","done_when":["It passes"]}`)
	if err := task.Admit(); err != nil || task.ID != "the-login-test-is-flaky-find-out-9575d0ab" {
		t.Errorf("got %s, %v", task.ID, err)
	}
}

func TestIDs(t *testing.T) {
	longest := strings.Repeat("a", 64)
	for id, valid := range map[string]bool{
		"A.b_c-1": true, longest: true, Numbered(longest, 12): true,
		longest + "a": false, "": false, "-a": false, "a/b": false, "a..b": false, "a.": false, "a.lock": false, "é": false,
	} {
		if err := CheckID(id); (err == nil) != valid {
			t.Errorf("%q: %v", id, err)
		}
	}
}

func TestAMisspeltKeyIsNotPassedOver(t *testing.T) {
	if err := parse(t, `{"brief":"Fix","doneWhen":["x"]}`).Admit(); err == nil || !strings.Contains(err.Error(), `write it as "done_when"`) {
		t.Errorf("got %v", err)
	}
}
