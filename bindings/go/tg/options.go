package tg

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An option is what every WithKey function makes. Its static type says which functions take it.
type option struct {
	key, value string
}

type anyOption interface{ get() option }

func (o option) get() option { return o }

func newOption(key string, value any) option { return option{key, optionText(value)} }

func listOption[T any](key string, values []T) option {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = optionText(value)
	}
	return option{key, strings.Join(texts, ",")}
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
	return escape(fmt.Sprint(value))
}

// escape writes as %XX what libtg would take for the end of an option or of an item.
func escape(text string) string {
	var escaped []byte
	for _, b := range []byte(text) {
		if b <= ' ' || b == ',' || b == '%' {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}

// encode gives the options as libtg takes them. Of two with one key, the later counts.
func encode[T anyOption](c *invocation, options []T) *byte {
	var keys, words []string
	for _, given := range slices.Backward(options) {
		if any(given) == nil {
			c.refuse("an option is nil")
			return nil
		}
		if o := given.get(); !slices.Contains(keys, o.key) {
			keys = append(keys, o.key)
			words = append(words, o.key+"="+o.value)
		}
	}
	return c.optionalText("options", strings.Join(words, " "))
}
