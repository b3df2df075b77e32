package servers

import (
	"testing"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/impl/operator"
)

func TestOnlyARemovedMemberMayExit(t *testing.T) {
	var v operatorView
	v.hearRequest(operator.Request{Verb: operator.Remove, Member: 1})
	v.hearRequest(operator.Request{Verb: operator.Remove, Member: 2})
	v.hearRequest(operator.Request{Verb: operator.Add, Member: 2})
	plain := &control.Exit{Code: 1}
	switch {
	case v.retires(0, plain), v.retires(2, plain):
		t.Error("the exit of a member is excused")
	case v.retires(1, &control.Exit{Code: -1}), v.retires(1, &control.Exit{Code: 2, Output: []byte("panic: removed\n")}):
		t.Error("the crash of a removed member is excused")
	case !v.retires(1, plain):
		t.Error("the exit of a removed member is a crash")
	}
	v.hearRequest(operator.Request{Verb: operator.Add, Member: 1})
	if !v.retires(1, plain) {
		t.Error("a retired member that is started again must be allowed to exit again")
	}
}
