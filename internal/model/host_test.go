package model

import "testing"

func TestADestinationIsNeverAnOptionOrACommand(t *testing.T) {
	for destination, isValid := range map[string]bool{
		"box": true, "me@box.example.com": true, "ssh://me@box:2222": true, "me@::1": true, "ssh://[fe80::1%eth0]:22": true,
		"": false, "-V": false, "-oProxyCommand=true": false, "box -p 22": false, "$(true)": false, "box\n": false,
		"me@-V": false, "ssh://-V": false, "it's": false,
	} {
		if err := (AddHostRequest{Name: "box", Destination: destination}).Validate(); (err == nil) != isValid {
			t.Errorf("%q: got %v", destination, err)
		}
	}
	for _, name := range []string{"", "Local", FleetHost, "a/b", "-a", ".."} {
		if (AddHostRequest{Name: name, Destination: "box"}).Validate() == nil {
			t.Errorf("a host may be named %q", name)
		}
	}
}
