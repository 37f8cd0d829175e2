package standin

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"covey/internal/model"
)

var directive = regexp.MustCompile(`\[([a-z-]+) ?([^\]]*)\]`)

func (s *session) runDirectives(prompt string) {
	for _, match := range directive.FindAllStringSubmatch(prompt, -1) {
		argument := match[2]
		number, _ := strconv.Atoi(argument) // only some directives take one
		switch match[1] {
		case "calls":
			for range number {
				s.call("Working.", "tool_use")
				time.Sleep(10 * time.Millisecond)
			}
		case "spend": // slowly enough that a stop can come between two calls
			for {
				s.call("Spending.", "tool_use")
				time.Sleep(250 * time.Millisecond)
			}
		case "say":
			s.call(strings.Repeat("x", number), "end_turn")
			s.print(object{"type": "result", "subtype": "success", "num_turns": 1})
			os.Exit(0)
		case "ask":
			s.print(request("can_use_tool"))
			<-s.answers
		case "await":
			for _, err := os.Stat(argument); err != nil; _, err = os.Stat(argument) {
				time.Sleep(20 * time.Millisecond)
			}
		case "orphan": // in a session of its own, without a parent, and deaf to SIGTERM
			orphan := exec.Command("sh", "-c", `trap "" TERM; sleep 600 &`)
			orphan.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
			must(orphan.Run())
		case "plan":
			s.plan(number)
		case "status":
			s.register(argument)
		case "deaf":
			signal.Ignore(syscall.SIGTERM)
		case "sleep":
			time.Sleep(time.Duration(number) * time.Second)
		case "hang":
			time.Sleep(10 * time.Minute)
		case "garbage":
			printGarbage()
		case "exit":
			os.Exit(number)
		case "flood":
			s.flood(argument)
		default:
			must(fmt.Errorf("unknown directive %s", match[0]))
		}
	}
}

func request(subtype string) object {
	return object{"type": "control_request", "request_id": model.NewID(), "request": object{
		"subtype": subtype, "tool_name": "Bash", "input": object{"command": "make"},
	}}
}

func printGarbage() {
	_, _ = io.CopyN(os.Stdout, rand.Reader, 1<<20) // nobody may be listening
	fmt.Print("\n\x1b]0;title\a\x1b[2J\nnull\n[]\n{\"type\":7}\n{\"type\":\"assistant\",\"message\":3}\n{\"type\":\"assistant\",\"message\":{\"content\":[null]}}\n")
	fmt.Print(strings.Repeat("[", 100_000), "\n{\"type\":\"result\n\x1b[31m\xff\x00\n")
}

// Floods names all that a stand-in can print without end. The first three need no protocol.
var Floods = []string{"lines", "line", "stderr", "steps", "tools", "reply", "asks", "requests"}

func (s *session) flood(what string) {
	filler := strings.Repeat("x", 1000)
	assistant := func(block object) object {
		return object{"type": "assistant", "uuid": model.NewID(), "message": object{"content": []object{block}}}
	}
	for {
		switch what {
		case "lines":
			fmt.Println(filler)
		case "line":
			fmt.Print(filler)
		case "stderr":
			fmt.Fprintln(os.Stderr, filler)
		case "steps":
			s.print(object{"type": "system", "subtype": "api_retry", "uuid": model.NewID(), "error": filler[:100]})
		case "tools":
			s.print(assistant(object{"type": "tool_use", "id": model.NewID(), "name": "Bash", "input": object{"command": filler}}))
		case "reply":
			s.print(object{"type": "stream_event", "event": object{"type": "content_block_delta", "delta": object{"text": strings.Repeat(filler, 50)}}})
		case "asks":
			s.print(request("can_use_tool"))
		case "requests":
			s.print(request(filler))
		}
	}
}
