package checkout

import (
	"context"
	"fmt"
	"os"

	"fleetkit/lib/disk"
)

func (c Checkout) savedDir() string { return c.Dir + ".saved" }

// save copies the checkout aside, which costs less than running setup again.
func (c Checkout) save(ctx context.Context) error {
	if err := disk.CopyTree(ctx, c.Dir, c.savedDir()); err != nil {
		return fmt.Errorf("cannot copy the checkout before its checks: %w", err)
	}
	return nil
}

// Restore puts the checkout back as it was before the latest call of Checks. It works once, so not
// after a retry. The copy takes the checkout's place, because what setup installs may hold its path.
func (c Checkout) Restore() error {
	if err := disk.RemoveAll(c.Dir); err != nil {
		return err
	}
	return os.Rename(c.savedDir(), c.Dir)
}
