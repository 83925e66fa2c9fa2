package home

import "fleetkit/lib/jsonx"

// Harness defines an agent CLI, or with Command alone says where a built-in one is installed.
type Harness struct {
	Command     string   `json:"command"`
	Headless    Argv     `json:"headless"`
	Interactive Argv     `json:"interactive"`
	ReadOnly    Argv     `json:"read_only"` // added for permissions: read-only
	Bypass      Argv     `json:"bypass"`    // added for permissions: bypass
	Resume      Argv     `json:"resume"`    // added to continue the conversation {session}
	Events      string   `json:"events"`    // jq from one line of output to events
	Catalog     *Catalog `json:"catalog"`
	TTY         bool     `json:"tty"` // give it a terminal although it is headless

	// For an interactive one: what its screen matches in those states, and the keys that end a turn.
	Idle      string `json:"idle"`
	Blocked   string `json:"blocked"`
	Interrupt string `json:"interrupt"`
}

// Argv is a command line template. A group of words is dropped when a placeholder in it is empty.
type Argv []jsonx.List[string]

// Catalog says how to list a harness's models.
type Catalog struct {
	Argv []string `json:"argv"`
	JQ   string   `json:"jq"`
}

// Account pins a harness's config directory.
type Account struct {
	Dir string `json:"dir"`
}
