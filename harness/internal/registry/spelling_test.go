package registry

import (
	"fmt"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/protocol"
)

func TestAMisspeltSettingIsRefusedWithTheNearestName(t *testing.T) {
	p := Entry{Protocol: protocol.Protocol{Settings: map[string][]string{"leaders": {"fixed", "carousel"}, "queue": {"30"}, "sync": {"true"}}}}
	if err := addSettings(&p.Protocol); err != nil {
		t.Fatal(err)
	}
	for condition, want := range map[string]string{
		"leader=fixed":  `did you mean "leaders"`,
		"leaders=fxed":  `did you mean "fixed"`,
		"queue=3o":      "setting queue is",
		"sync=yes":      "true or false",
		"leaders=fixed": "<nil>",
		"leaders=tree":  "<nil>",
		"queue=31":      "<nil>",
	} {
		key, value, _ := strings.Cut(condition, "=")
		got := fmt.Sprint(p.CheckSpelling(key, value))
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", condition, got, want)
		}
	}
}
