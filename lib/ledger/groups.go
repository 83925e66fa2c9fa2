package ledger

import (
	"cmp"
	"slices"
	"strings"

	"fleetkit/lib/model"
)

// Grouping says what totals are kept apart by.
type Grouping string

// The groupings.
const (
	ByRoleAndModel Grouping = ""
	ByModel        Grouping = "model"
	ByRole         Grouping = "role"
	ByRule         Grouping = "rule"
	ByDifficulty   Grouping = "difficulty"
	ByLabel        Grouping = "label"
	ByProject      Grouping = "project"
	ByAccount      Grouping = "account"
	Ungrouped      Grouping = "all"
)

// Group has the fields of its grouping. They are empty for what has none, such as the tasks with no label.
type Group struct {
	Role       string     `json:"role,omitzero"`
	Harness    string     `json:"harness,omitzero"`
	Model      string     `json:"model,omitzero"`
	Account    string     `json:"account,omitzero"`
	RuleText   string     `json:"rule_text,omitzero"`
	Difficulty model.Tier `json:"difficulty,omitzero"`
	Label      string     `json:"label,omitzero"`
	Project    string     `json:"project,omitzero"`
}

func (g Group) sortKey() string {
	return strings.Join([]string{g.Role, g.Harness, g.Model, g.Account, g.RuleText, string(g.Difficulty), g.Label, g.Project}, "\x00")
}

// groups returns those in which a model's part in a task counts. Only labels make several.
func (by Grouping) groups(w who, about About) []Group {
	switch by {
	case ByRoleAndModel:
		// Scripts select these lines by the name that they have configured.
		return []Group{{Role: w.role, Harness: w.harness, Model: cmp.Or(w.asked, w.served)}}
	case ByModel:
		return []Group{{Harness: w.harness, Model: w.served}}
	case ByRole:
		return []Group{{Role: w.role}}
	case ByAccount:
		return []Group{{Harness: w.harness, Account: w.account}}
	case ByRule:
		return []Group{{RuleText: about.RuleText}}
	case ByDifficulty:
		return []Group{{Difficulty: about.Difficulty}}
	case ByProject:
		return []Group{{Project: about.Project}}
	case ByLabel:
		return labelGroups(about.Labels)
	}
	return []Group{{}}
}

// labelGroups takes labels in any letter case, as selecting does.
func labelGroups(labels []string) (groups []Group) {
	for _, label := range labels {
		if group := (Group{Label: strings.ToLower(label)}); !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	if groups == nil {
		return []Group{{}}
	}
	return groups
}

// namesModels reports whether the groups are of models, and not of tasks.
func (by Grouping) namesModels() bool {
	return slices.Contains([]Grouping{ByRoleAndModel, ByModel, ByRole, ByAccount}, by)
}
