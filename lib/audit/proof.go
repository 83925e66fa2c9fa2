package audit

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"fleetkit/lib/checkout"
	"fleetkit/lib/task"
)

// checkWithoutWork finds out whether checks that have passed tell the work from its absence. They
// are run again with only its tests kept. Unless the task has checks of its own or the work changes
// tests, nobody claims that they do.
func (e *examination) checkWithoutWork(ctx context.Context, c checkout.Checkout) error {
	checks := e.result.Checks
	work, changesTests := e.change.pathsBesideTests()
	hasOwnCheck := slices.ContainsFunc(checks, func(c task.Check) bool { return e.task.OwnsCheck(c.Run) })
	if len(e.change.edits) == 0 || (!hasOwnCheck && !changesTests) {
		return nil
	}

	for _, check := range checks {
		if e.task.OwnsCheck(check.Run) && ranNoTest(check) {
			e.flag(provesNothing, fmt.Sprintf("`%s` ran no test", check.Run))
		}
	}

	// The tree without the work would be the one on which the checks have just passed.
	if len(work) == 0 {
		for i := range checks {
			checks[i].OnBase = task.PassedOnBase
		}
		e.flag(provesNothing, "only tests were changed")
		return nil
	}

	e.step("checking again, without the work")
	if err := e.startAfresh(ctx, c); err != nil {
		return err
	}
	if err := c.TakeBack(e.change.base, work); err != nil {
		return err
	}
	for i, check := range checks {
		// The project's checks come last and are often long, so they run only until one check has told.
		if !e.task.OwnsCheck(check.Run) && slices.ContainsFunc(checks, tells) {
			break
		}
		result, err := c.Check(ctx, check.Run, fmt.Sprintf("check-%d-without-work.log", i+1), e.task.CheckTimeout(e.CheckTimeout))
		if err != nil {
			return err
		}
		checks[i].OnBase = onBase(result)
	}
	if !slices.ContainsFunc(checks, tells) {
		e.flag(provesNothing, "no check tells the work from its absence")
	}
	return nil
}

// startAfresh puts a checkout back as it was after setup. The retry of a flaky check has used up the
// copy, which is too rare to keep two for.
func (e *examination) startAfresh(ctx context.Context, c checkout.Checkout) error {
	if !slices.ContainsFunc(e.result.Checks, func(check task.Check) bool { return check.Flaky }) {
		return c.Restore()
	}
	c, err := e.checkout(e.task.Run.Commit)
	if err != nil {
		return err
	}
	return c.Prepare(ctx, e.task)
}

// pathsBesideTests returns the changed paths that are not tests, and whether any others were changed.
func (c *change) pathsBesideTests() (paths []string, changesTests bool) {
	for _, edit := range c.edits {
		if isTest(edit.Path) {
			changesTests = true
		} else {
			// Git matches each path against every file, so installed packages are named by their directory.
			paths = append(paths, cmp.Or(installedDir(edit.Path), edit.Path))
		}
	}
	return paths, changesTests
}

// tells reports whether a check that passed shows the work to be there. A flaky one may fail by
// chance, and one that runs no test may fail only because the new tests do not compile.
func tells(c task.Check) bool {
	return c.OnBase == task.FailedOnBase && !c.Flaky && !ranNoTest(c)
}

// testResult is how go test, cargo test or unittest says that a group of tests has ended.
// Those three pass when their filter matches nothing.
var testResult = lazily(`(?m)^((testing: warning: no tests to run\nPASS\n(coverage.*\n)?)?ok +\t.*|running \d+ tests?|Ran \d+ tests? in .*)$`)

// ranNoTest reports whether every group of tests in a check was empty. The record has only the end of
// the output, so where that shows no test, the log is read for one that ran earlier.
func ranNoTest(c task.Check) bool {
	if !onlyEmptyResults([]byte(c.Output)) {
		return false
	}
	log, err := os.ReadFile(c.Log)
	return err != nil || onlyEmptyResults(log)
}

func onlyEmptyResults(output []byte) bool {
	results := testResult().FindAll(output, -1)
	ranSome := func(line []byte) bool {
		return !bytes.Contains(line, []byte("no tests to run")) && !bytes.Contains(line, []byte(" 0 tests"))
	}
	return len(results) > 0 && !slices.ContainsFunc(results, ranSome)
}
