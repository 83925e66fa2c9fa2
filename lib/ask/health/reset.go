package health

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // providers name zones that a small host lacks

	"fleetkit/lib/model"
)

// horizon bounds a reset time. Anything further is a misreading.
const horizon = 366 * 24 * time.Hour

const (
	// cue sets a reset apart from other times in a message, such as "timed out after 30s".
	cue    = `(?i)(?:reset|try again|\bretry(?:[^i]|$)|\bwait\b|\bavailable|regain|renew|\breturns\b|restored|until|come back|refill|\blift|\bclear|\bresume|next (?:\w+ ){1,2}(?:start|begin))`
	span   = `(\d+(?:\.\d+)?|\ban?\b) ?(milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?)`
	months = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
	days   = "sun|mon|tue|wed|thu|fri|sat"
	zone   = `(?: ?\(?((?:[a-z]+/[\w+/-]+)|utc|gmt)\b)?`
)

var (
	dropped  = lazy(`(?i)conn(?:ection)?(?: was)? ?reset`)  // another kind of reset
	logged   = lazy(`(?m)^\W?\d{4}-\d\d-\d\d[T ]\d\d:\d\d`) // when a line of a log was written
	epoch    = lazy(`(?i)(?:\||reset\w*\W{1,6}(?:at )?)(\d{10})(\d{3})?\b`)
	header   = lazy(`(?i)(?:retry[-_ ]?after|resets?_in_seconds)([-_]?ms)?\\?"?[:= ] ?\\?"?(\d+(?:\.\d+)?)`)
	relative = lazy(cue + `[^.\d]{0,24}?((?:` + span + `(?:,? and |,? ?))+)\b`)
	spans    = lazy(`(?i)` + span)
	hasCue   = lazy(cue + `|重置`)
	stamp    = lazy(`(?i)(\d{4}-\d\d-\d\d)(?:T| | at )(\d\d:\d\d)(:\d\d)?(?:\.\d+)?(Z|[+-]\d\d:\d\d)?` + zone)
	httpDate = lazy(`\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT`)
	calendar = lazy(cue + `s? ?(?:again |access )?(?:at |on |after )?(?:(tomorrow|` + days + `)[a-z]*,? )?` +
		`(?:(` + months + `)[a-z]* (\d\d?)(?:st|nd|rd|th)?\b(?:,? (\d{4}))?,? ?)?` +
		`(?:(?:at )?(?:(\d\d?)(?::(\d\d))?(?::\d\d)?[ \x{202f}]?([ap])\.?m\b\.?|(\d\d?):(\d\d)(?::\d\d)?))?` + zone)
)

// Reset returns when the provider says that a limit ends, or the zero time. A time of day
// with no zone is read in now's.
func Reset(f model.Failure, now time.Time) time.Time {
	text := dropped().ReplaceAllString(f.Message, "")
	text = logged().ReplaceAllString(text, "")
	text = strings.NewReplacer(" midnight", " 00:00", " noon", " 12:00").Replace(text)
	named := []time.Time{
		now.Add(f.RetryAfter.D()), readNumber(text, now), readSpan(text, now),
		orEndOfMinute(readStamp(text, now), now), orEndOfMinute(readCalendar(text, now), now),
	}
	for _, t := range named {
		if t.After(now) && t.Before(now.Add(horizon)) {
			return t.UTC()
		}
	}
	return time.Time{}
}

// orEndOfMinute allows for a message that drops the seconds. If the limit is still in force in the
// minute that it names, it ends within that minute.
func orEndOfMinute(named, now time.Time) time.Time {
	if named.Second() == 0 && !named.After(now) {
		return named.Add(time.Minute)
	}
	return named
}

// readNumber reads an epoch time, or Retry-After in seconds or milliseconds.
func readNumber(text string, now time.Time) time.Time {
	if m := epoch().FindStringSubmatch(text); m != nil {
		return time.Unix(int64(number(m[1])), 0)
	}
	if m := header().FindStringSubmatch(text); m != nil {
		_, after, _ := strings.Cut(text, m[0])
		if at := spans().FindStringIndex(m[2] + after); at == nil || at[0] > 0 { // or else it has a unit of its own
			return now.Add(length(m[2], cmp.Or(strings.Trim(m[1], "-_"), "s")))
		}
	}
	return time.Time{}
}

// readSpan reads the likes of "in 2hr 15min" and "after 3h6m38s".
func readSpan(text string, now time.Time) time.Time {
	if m := relative().FindStringSubmatch(text); m != nil {
		for _, part := range spans().FindAllStringSubmatch(m[1], -1) {
			now = now.Add(length(part[1], part[2]))
		}
	}
	return now
}

func length(count, unit string) time.Duration {
	unit = strings.ToLower(unit)
	size := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour, 'w': 7 * 24 * time.Hour}[unit[0]]
	if unit == "ms" || strings.HasPrefix(unit, "milli") {
		size = time.Millisecond
	}
	n, err := strconv.ParseFloat(count, 64)
	if err != nil {
		n = 1 // "an hour"
	}
	return time.Duration(min(n*float64(size), float64(horizon)))
}

// readStamp reads a date and time as machines write them.
func readStamp(text string, now time.Time) (t time.Time) {
	if !hasCue().MatchString(text) {
		return t
	}
	if date := httpDate().FindString(text); date != "" {
		t, _ = time.Parse(time.RFC1123, date)
		return t
	}
	for _, m := range stamp().FindAllStringSubmatch(text, -1) { // the last one, as a log line may start with another
		value := m[1] + "T" + m[2] + cmp.Or(m[3], ":00")
		if m[4] != "" {
			t, _ = time.Parse(time.RFC3339, value+strings.ToUpper(m[4]))
		} else if in, ok := locate(m[5], now); ok {
			t, _ = time.ParseInLocation("2006-01-02T15:04:05", value, in)
		}
	}
	return t
}

// readCalendar reads a time as people write it: "10pm (Europe/Oslo)", "Mon 9am", "Sep 2nd, 2026 9:41 AM".
func readCalendar(text string, now time.Time) time.Time {
	for _, m := range calendar().FindAllStringSubmatch(text, -1) {
		date := partialDate{weekday: strings.ToLower(m[1]), month: strings.ToLower(m[2]), day: number(m[3]), year: number(m[4])}
		hour, minute := number(m[5]+m[8]), number(m[6]+m[9])
		in, known := locate(m[10], now)
		if !known || date.month+m[5]+m[8] == "" || hour > 23 || minute > 59 {
			continue
		}
		switch strings.ToLower(m[7]) {
		case "a":
			hour %= 12
		case "p":
			hour = hour%12 + 12
		}
		today := now.In(in)
		for ahead := range int(horizon.Hours() / 24) {
			t := time.Date(today.Year(), today.Month(), today.Day()+ahead, hour, minute, 0, 0, in)
			// A time that has only just passed was rounded down, or the provider is late: it does not mean tomorrow.
			if now.Sub(t) <= 10*time.Minute && date.fits(t, ahead) {
				return t
			}
		}
	}
	return time.Time{}
}

// partialDate is as much of a date as a message gives.
type partialDate struct {
	weekday, month string // three letters in lower case; the weekday may also be "tomorrow"
	day, year      int
}

// fits reports whether the date may mean t, which is some days ahead of today.
func (d partialDate) fits(t time.Time, daysAhead int) bool {
	switch {
	case d.month != "":
		sameYear := d.year == 0 || d.year == t.Year()
		return sameYear && d.month == short(t.Month().String()) && d.day == t.Day()
	case d.weekday == "tomorrow":
		return daysAhead == 1
	case d.weekday != "":
		return d.weekday == short(t.Weekday().String())
	}
	return true
}

func locate(zone string, now time.Time) (*time.Location, bool) {
	switch strings.ToLower(zone) {
	case "":
		return now.Location(), true
	case "utc", "gmt":
		return time.UTC, true
	}
	in, err := time.LoadLocation(zone)
	return in, err == nil
}

func short(name string) string { return strings.ToLower(name[:3]) }

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // a group that did not match counts as 0
	return n
}
