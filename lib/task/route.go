package task

import "fleetkit/lib/model"

// Route is the decision of dispatch-resolve.
type Route struct {
	Status     RouteStatus    `json:"status"`
	Reason     string         `json:"reason"`
	Rule       int            `json:"rule,omitzero"`
	Tier       model.Tier     `json:"tier,omitzero"`
	Judge      string         `json:"judge,omitzero"` // the model that was asked, if one was
	Confidence *float64       `json:"confidence,omitzero"`
	Generation string         `json:"generation"`
	Chain      []model.Member `json:"chain"`
	Skipped    []model.Skip   `json:"skipped"`
}

// RouteStatus says whether a task may be started.
type RouteStatus string

// Only a clear route is started.
const (
	Clear     RouteStatus = "clear"
	Ambiguous RouteStatus = "ambiguous"
	Escalate  RouteStatus = "escalate"
)
