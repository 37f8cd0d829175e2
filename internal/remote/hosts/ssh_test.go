package hosts

import (
	"strings"
	"testing"

	"covey/internal/model"
	"covey/internal/remote/link"
	"covey/internal/remote/mirror"
)

func TestAFailureIsExplainedWithItsFix(t *testing.T) {
	exit := func(code int, stderr string) error { return &link.ExitError{Code: code, Stderr: stderr} }
	for _, c := range []struct {
		err  error
		code model.Code
		want string
	}{
		{&link.ProtocolError{Protocol: link.Protocol + 1, Version: "9.0"}, model.CodeConflict, "covey 9.0, whose protocol is newer"},
		{&link.ProtocolError{Protocol: link.Protocol - 1, Version: "0.1"}, model.CodeConflict, "Upgrade covey there"},
		{mirror.ErrUnsupported, model.CodeConflict, `"covey daemon restart" there`},
		{exit(127, "sh: 1: exec: covey: not found"), model.CodeConflict, "box has no covey in ~/.local/bin"},
		{exit(2, `covey: "stdio" is one argument too many`), model.CodeConflict, "too old"},
		{exit(255, "WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED!\nHost key verification failed."), model.CodeRefused, "has changed"},
		{exit(255, "me@box: Permission denied (publickey,password)."), model.CodeRefused, `"ssh-copy-id me@box"`},
		{exit(255, "ssh: connect to host box port 22: Connection refused\r\n"), model.CodeInternal, "port 22: Connection refused. Check"},
		{exit(255, ""), model.CodeInternal, "the connection has ended"},
		{&link.ExitError{Code: 1, Chatter: "This account is not available."}, model.CodeInternal, `after printing "This account is not available."`},
		{link.ErrSilent, model.CodeInternal, "cannot reach me@box: it does not answer"},
	} {
		if got := explain(model.Host{Name: "box", Destination: "me@box"}, c.err); got.Code != c.code || !strings.Contains(got.Sentences(), c.want) {
			t.Errorf("%#v: got %+v, want %s with %q", c.err, *got, c.code, c.want)
		}
	}
}
