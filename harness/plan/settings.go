package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/faultline/faultline/internal/suggest"
)

// Settings holds a protocol's own options as text, so that a new protocol
// needs no change to this package.
type Settings map[string]Setting

// Setting is one option. A file may give it as a string, a number or a boolean.
type Setting string

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Setting) UnmarshalText(text []byte) error {
	*s = Setting(text)
	return nil
}

// Setting returns the node's own value of a setting, or else the plan's.
func (p *Plan) Setting(node ID, key string) Setting {
	return cmp.Or(p.Nodes[node].Settings[key], p.Settings[key])
}

// Bool reports whether the setting is "true".
func (s Setting) Bool() bool { return s == "true" }

// Int returns a setting that was checked to be a whole number, and panics on any other.
func (s Setting) Int() int {
	v, err := strconv.Atoi(string(s))
	if err != nil {
		panic(fmt.Sprintf("the setting %q is not a whole number", s))
	}
	return v
}

// Percent returns a hundredth of a whole number, as the factor that a library takes.
func (s Setting) Percent() float64 { return float64(s.Int()) / 100 }

// Duration returns a setting that was checked to be a duration, and panics on any other.
func (s Setting) Duration() time.Duration {
	var v Duration
	err := v.UnmarshalText([]byte(s))
	if err != nil {
		panic(fmt.Sprintf("the setting %q is not a duration", s))
	}
	return v.Std()
}

// SettingsReader turns Settings into typed values and keeps the first error.
type SettingsReader struct {
	settings Settings
	known    []string
	err      error
}

// Reader starts reading the settings.
func (s Settings) Reader() *SettingsReader {
	const usualKeys = 20
	return &SettingsReader{settings: s, known: make([]string, 0, usualKeys)}
}

// Text returns the setting, or fallback where it is absent.
func (r *SettingsReader) Text(key, fallback string) string {
	r.known = append(r.known, key)
	return cmp.Or(string(r.settings[key]), fallback)
}

// Int returns the setting, which must lie between lowest and highest.
func (r *SettingsReader) Int(key string, fallback, lowest, highest int) int {
	text := r.Text(key, "")
	if text == "" {
		return fallback
	}
	v, err := strconv.Atoi(text)
	if err != nil || v < lowest || v > highest {
		r.Reject(key, fmt.Sprintf("a whole number from %d to %d", lowest, highest))
		return fallback
	}
	return v
}

// Duration returns the setting, which must lie between lowest and highest.
func (r *SettingsReader) Duration(key string, fallback, lowest, highest time.Duration) time.Duration {
	text := r.Text(key, "")
	v := Duration(fallback)
	var err error
	if text != "" {
		err = v.UnmarshalText([]byte(text))
	}
	switch {
	case err == nil && v.Std() > highest:
		r.err = cmp.Or(r.err, error(&TooLongError{Key: key, Value: v.Std(), Limit: highest}))
	case err != nil || text != "" && v.Std() < lowest:
		r.Reject(key, fmt.Sprintf("a duration from %v to %v", lowest, highest))
	default:
		return v.Std()
	}
	return fallback
}

// TooLongError says that a duration, or the default that stands for it, is over the setting's limit.
type TooLongError struct {
	// Key names the setting.
	Key string
	// Value is what it would be, and Limit the most that it may be.
	Value, Limit time.Duration
}

func (e *TooLongError) Error() string {
	return fmt.Sprintf("setting %s is %v; it must be at most %v", e.Key, e.Value, e.Limit)
}

// Reject records that the setting is not what it should be.
func (r *SettingsReader) Reject(key, want string) {
	if r.err == nil {
		r.err = fmt.Errorf("setting %s is %.80q; it must be %s", key, r.settings[key], want)
	}
}

// Finish returns the first bad value, or the first key that nothing read.
func (r *SettingsReader) Finish() error {
	var unknown []string
	for key := range r.settings {
		if !slices.Contains(r.known, key) {
			unknown = append(unknown, key)
		}
	}
	if r.err == nil && len(unknown) > 0 {
		return suggest.Unknown("setting", slices.Min(unknown), r.known)
	}
	return r.err
}
