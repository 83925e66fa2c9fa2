package task

import "fleetkit/lib/routing"

// Route is the decision of dispatch-resolve.
type Route struct {
	Status     RouteStatus      `json:"status"`
	Reason     string           `json:"reason"`
	Rule       int              `json:"rule,omitzero"`
	Tier       routing.Tier     `json:"tier,omitzero"`
	Judge      string           `json:"judge,omitzero"` // the model that was asked, if one was
	Confidence *float64         `json:"confidence,omitzero"`
	Generation string           `json:"generation"`
	Chain      []routing.Member `json:"chain"`
	Skipped    []routing.Skip   `json:"skipped"`
}

// RouteStatus says whether a task may be started.
type RouteStatus string

// Only a clear route is started.
const (
	Clear     RouteStatus = "clear"
	Ambiguous RouteStatus = "ambiguous"
	Escalate  RouteStatus = "escalate"
)
