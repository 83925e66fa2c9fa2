package main

import (
	"fmt"
	"slices"

	"fleetkit/lib/task"
)

// The views show commands with a word in capitals where a person's own text goes. These hooks of the
// parser refuse one that was pasted as it was shown, before it reaches a worker or the record.

func (c *send) Validate() error {
	if len(c.Text) != 1 {
		return nil
	}
	return filledIn(c.Text[0])
}

func (c *amend) Validate() error   { return filledIn(append([]string{c.Brief}, c.Claim...)...) }
func (c *approve) Validate() error { return filledIn(c.Reason) }
func (c *reject) Validate() error  { return filledIn(c.Reason) }

func filledIn(texts ...string) error {
	for _, text := range texts {
		if slices.Contains(task.Placeholders, text) {
			return fmt.Errorf("%s only stands for your own words, so nothing was done; put those in its place", text)
		}
	}
	return nil
}
