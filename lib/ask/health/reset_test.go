package health

import (
	"testing"
	"time"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// noon is a Friday, two hours east of UTC.
var noon = time.Date(2026, 3, 6, 12, 0, 0, 0, time.FixedZone("", 2*3600))

var resets = map[string]string{
	"please try again in 250ms":                 "2026-03-06T10:00:00.25Z",
	"Resets in 1hr 5min.":                       "2026-03-06T11:05:00Z",
	"it will reset after 2h3m4s":                "2026-03-06T12:03:04Z",
	"try again in 2 days, 3 hours and 1 minute": "2026-03-08T13:01:00Z",
	"Try again in about an hour":                "2026-03-06T11:00:00Z",
	"please wait 1.5 seconds":                   "2026-03-06T10:00:01.5Z",
	"Try again in ~95 min.":                     "2026-03-06T11:35:00Z",
	"retry after 20 minutes":                    "2026-03-06T10:20:00Z",
	"retry after 20":                            "2026-03-06T10:00:20Z",
	`{"retryDelay": "34s"}`:                     "2026-03-06T10:00:34Z",

	"Retry-After: 120":                           "2026-03-06T10:02:00Z",
	"slow down retry-after-ms=7000":              "2026-03-06T10:00:07Z",
	`{"resets_in_seconds":60}`:                   "2026-03-06T10:01:00Z",
	"Retry-After: Fri, 06 Mar 2026 18:00:00 GMT": "2026-03-06T18:00:00Z",
	"limit reached|1772800200":                   "2026-03-06T12:30:00Z",
	`{"resets_at": 1772800200}`:                  "2026-03-06T12:30:00Z",
	`"X-RateLimit-Reset":"1772800200000"`:        "2026-03-06T12:30:00Z",

	"resets 9pm (Asia/Tokyo)":                      "2026-03-06T12:00:00Z",
	"resets 2:10pm (America/Buenos_Aires)":         "2026-03-06T17:10:00Z",
	"RESETS 12AM (UTC)":                            "2026-03-07T00:00:00Z",
	"Your limit will reset at 9 a.m. (Etc/GMT+5).": "2026-03-06T14:00:00Z",
	"try again at 9:30 AM.":                        "2026-03-07T07:30:00Z",
	"try again at 12:00 PM":                        "2026-03-06T10:01:00Z", // the seconds were dropped
	"try again at 17:45":                           "2026-03-06T15:45:00Z",
	"resets tomorrow at 3pm":                       "2026-03-07T13:00:00Z",
	"resets Mon 9am (America/New_York)":            "2026-03-09T13:00:00Z", // after the clocks change
	"Try again at Apr 3rd, 2026 8:15 PM.":          "2026-04-03T18:15:00Z",
	"resets Jan 2 at 1am (UTC)":                    "2027-01-02T01:00:00Z",
	"it resets at midnight UTC":                    "2026-03-07T00:00:00Z",
	"access returns tomorrow at noon":              "2026-03-07T10:00:00Z",
	"resets March 9":                               "2026-03-08T22:00:00Z",

	"2026-03-06T09:59:00Z limited until 2026-03-07T01:00:00+01:00": "2026-03-07T00:00:00Z",
	"access is regained on 2026-04-01 at 00:00 UTC":                "2026-04-01T00:00:00Z",
	"额度于 2026-03-06 20:00:00 重置":                                   "2026-03-06T18:00:00Z",

	"try again later":                        "",
	"timed out after 30s":                    "",
	"timed out while waiting 30s":            "",
	"service unavailable for 5 minutes":      "",
	"Retrying in 8 seconds":                  "",
	"connection reset after 30s":             "",
	"the 5-hour limit is reached":            "",
	"try again with 4096 max tokens":         "",
	"try again at 11:59 AM":                  "", // just passed, and not tomorrow's
	"resets 3pm (Mars/Olympus)":              "",
	"resets Feb 30":                          "",
	"limit reached|1000000000":               "",
	"try again in 99999999999999999999 days": "",
}

func TestReset(t *testing.T) {
	for text, want := range resets {
		got := ""
		if at := Reset(model.Failure{Message: text}, noon); !at.IsZero() {
			got = at.Format(time.RFC3339Nano)
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
	f := model.Failure{Message: "try again in 5s", RetryAfter: jsonx.Duration(time.Hour)}
	if got := Reset(f, noon); !got.Equal(noon.Add(time.Hour)) {
		t.Errorf("the header gave way to the text: %s", got)
	}
}

func FuzzReset(f *testing.F) {
	for text := range resets {
		f.Add(text, uint32(0))
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		now := noon.Add(time.Duration(seconds) * time.Second)
		if at := Reset(model.Failure{Message: text}, now); !at.IsZero() && (!at.After(now) || at.Sub(now) > horizon) {
			t.Errorf("at %s, %q gives %s", now, text, at)
		}
	})
}
