package cli

import "fleetkit/lib/lane"

// Lanes returns the home's lanes.
func (a *App) Lanes() lane.Set { return lane.Set{Home: a.Home, Release: Version, Notice: a.Notice} }
