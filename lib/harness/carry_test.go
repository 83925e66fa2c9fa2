package harness_test

import (
	"os"
	"testing"
	"time"
)

func TestCarry(t *testing.T) {
	const transcript = "/projects/p/s.jsonl"
	a, b := t.TempDir(), t.TempDir()
	accounts := load(t, `{"accounts": {"claude": [{"name": "a", "dir": "`+a+`"}, {"name": "b", "dir": "`+b+`"}]}}`, "claude").Accounts()
	write(t, a+transcript, "new")
	write(t, b+transcript, "old")
	// The times of the files decide nothing, since the clock may have been changed.
	check(t, os.Chtimes(b+transcript, time.Time{}, time.Now().Add(time.Hour)))
	for _, account := range accounts {
		check(t, account.Carry("s", a))
		if text, _ := os.ReadFile(account.Account + transcript); string(text) != "new" {
			t.Errorf("%s has %q", account.AccountName, text)
		}
	}

	unlisted := t.TempDir()
	write(t, unlisted+transcript, "newest")
	if accounts[1].Carry("s", unlisted) == nil {
		t.Error("a conversation whose account is no longer listed goes on from a copy")
	}

	write(t, a+"/projects/p/unpinned.jsonl", "text")
	check(t, accounts[1].Carry("unpinned", ""))

	// A confined agent could make either link.
	outside := t.TempDir()
	write(t, outside+"/secret", "secret")
	check(t, os.Symlink(outside+"/secret", a+"/projects/p/link.jsonl"))
	write(t, a+"/projects/q/t.jsonl", "text")
	check(t, os.Symlink(outside, b+"/projects/q"))
	for _, session := range []string{"link", "t", "*", "absent"} {
		if accounts[1].Carry(session, a) == nil {
			t.Errorf("%q was carried", session)
		}
	}
	if entries, _ := os.ReadDir(outside); len(entries) != 1 {
		t.Errorf("outside the accounts there is %v", entries)
	}
}
