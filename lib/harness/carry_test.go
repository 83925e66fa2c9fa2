package harness_test

import (
	"os"
	"testing"
	"time"

	"fleetkit/lib/harness/harnesstest"
)

func TestCarry(t *testing.T) {
	const transcript = "/projects/p/s.jsonl"
	a, b := t.TempDir(), t.TempDir()
	accounts := harnesstest.Load(t, `{"accounts": {"claude": [{"name": "a", "dir": "`+a+`"}, {"name": "b", "dir": "`+b+`"}]}}`, "claude").Accounts()
	harnesstest.Write(t, a+transcript, "new")
	harnesstest.Write(t, b+transcript, "old")
	// The times of the files decide nothing, since the clock may have been changed.
	harnesstest.Check(t, os.Chtimes(b+transcript, time.Time{}, time.Now().Add(time.Hour)))
	for _, account := range accounts {
		harnesstest.Check(t, account.Carry("s", a))
		if text, _ := os.ReadFile(account.Account + transcript); string(text) != "new" {
			t.Errorf("%s has %q", account.AccountName, text)
		}
	}

	unlisted := t.TempDir()
	harnesstest.Write(t, unlisted+transcript, "newest")
	if accounts[1].Carry("s", unlisted) == nil {
		t.Error("a conversation whose account is no longer listed goes on from a copy")
	}

	harnesstest.Write(t, a+"/projects/p/unpinned.jsonl", "text")
	harnesstest.Check(t, accounts[1].Carry("unpinned", ""))

	// A confined agent could make either link.
	outside := t.TempDir()
	harnesstest.Write(t, outside+"/secret", "secret")
	harnesstest.Check(t, os.Symlink(outside+"/secret", a+"/projects/p/link.jsonl"))
	harnesstest.Write(t, a+"/projects/q/t.jsonl", "text")
	harnesstest.Check(t, os.Symlink(outside, b+"/projects/q"))
	for _, session := range []string{"link", "t", "*", "absent"} {
		if accounts[1].Carry(session, a) == nil {
			t.Errorf("%q was carried", session)
		}
	}
	if entries, _ := os.ReadDir(outside); len(entries) != 1 {
		t.Errorf("outside the accounts there is %v", entries)
	}
}
