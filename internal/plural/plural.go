// Package plural words counts.
package plural

import "fmt"

// Of returns "1 key" or "2 keys". The noun must be one that takes a plain s.
func Of(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
