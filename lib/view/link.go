package view

import (
	"context"
	"os"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
)

// Advertise lets the other views show a dashboard's address until ctx ends. Of several
// dashboards, the oldest is shown. The address counts only while its lock is held, so one that
// is killed leaves no dead link.
func Advertise(ctx context.Context, h *home.Home, url string) error {
	lock, err := disk.Acquire(ctx, h.State("dashboard.lock"))
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := disk.Write(h.State("dashboard"), []byte(url), disk.PrivateFile); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func dashboardURL(h *home.Home) string {
	if !disk.Held(h.State("dashboard.lock")) {
		return ""
	}
	// A dashboard that is starting has yet to write its address.
	url, _ := os.ReadFile(h.State("dashboard"))
	return string(url)
}
