package rig

import "os"

// LeaveTmp has the testing package and testscript make their directories under /var/tmp, unless
// GOTMPDIR names another place. Call it in TestMain. The sandbox of codex lets an agent write
// anywhere in /tmp, so a HOME there would hide what a user's HOME refuses.
func LeaveTmp() {
	if os.Getenv("GOTMPDIR") == "" {
		os.Setenv("GOTMPDIR", "/var/tmp")
	}
}
