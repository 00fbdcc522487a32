package tg

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// What ends an option in libtg's text of them. There is no way to quote these.
const separators = " \t\n\r\x00"

// An option is what every WithKey function makes. Its static type says which functions take it.
type option struct {
	key    string
	values []string
	isList bool
}

type anyOption interface{ get() option }

func (o option) get() option { return o }

func newOption(key string, value any) option {
	return option{key, []string{optionText(value)}, false}
}

func listOption[T any](key string, values []T) option {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = optionText(value)
	}
	return option{key, texts, true}
}

func optionText(value any) string {
	switch value := value.(type) {
	case bool:
		if value {
			return "on"
		}
		return "off"
	case float64:
		// With an exponent, so that a 1.0 can't pass for a switch.
		return strconv.FormatFloat(value, 'e', -1, 64)
	}
	return fmt.Sprint(value)
}

// encode gives the options as libtg takes them. Of two with one key, the later counts.
func encode[T anyOption](c *invocation, options []T) *byte {
	var keys, words []string
	for _, given := range slices.Backward(options) {
		if any(given) == nil {
			c.refuse("an option is nil")
			return nil
		}
		o := given.get()
		for _, value := range o.values {
			if strings.ContainsAny(value, separators) || o.isList && strings.Contains(value, ",") {
				c.refuse("option %s must be one word, not %q", o.key, value)
			}
		}
		if !slices.Contains(keys, o.key) {
			keys = append(keys, o.key)
			words = append(words, o.key+"="+strings.Join(o.values, ","))
		}
	}
	return c.optionalText("options", strings.Join(words, " "))
}
