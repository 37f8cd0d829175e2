// Package standin plays Claude Code at a hundredth of the cost, and worse than
// the real one ever would. It speaks stream-json, writes a transcript, calls
// covey's team tools and logs all that it does.
//
// It follows the directives in brackets in its prompt, such as "[calls 3] [ask]",
// and then replies. The method runDirectives lists them.
package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/text"
)

// FaultVariable holds directives that a stand-in runs before it starts, whichever harness it is called as.
const FaultVariable = "STANDIN_FAULT"

// CallTokens is how many tokens of each call count toward a limit.
const CallTokens = 1000

const modelName = "claude-haiku-4-5"

type object = map[string]any

// input is a line from covey.
type input struct {
	Type, UUID string
	Message    struct{ Content string }
}

type session struct {
	id, run, home, cwd string
	prompts, answers   chan input
	// recordMu keeps the end of the process from coming between the transcript and the log.
	recordMu sync.Mutex
}

// Main is the whole program. Without -p it is a person's session, and its last argument is the prompt.
func Main() {
	s := &session{
		id:  cmp.Or(flag("--session-id"), flag("--resume"), fmt.Sprintf("00000000-0000-4000-8000-%012x", rand.Int64N(1<<48))),
		run: os.Getenv(model.RunVariable), home: os.Getenv("HOME"), cwd: os.Getenv("PWD"),
		prompts: make(chan input, 1000), answers: make(chan input),
	}
	signal.Ignore(syscall.SIGPIPE)
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	go func() {
		<-terminated
		s.recordMu.Lock()
		os.Exit(143)
	}()
	s.runDirectives(os.Getenv(FaultVariable))
	if os.Args[1] != "-p" {
		s.turn(input{UUID: model.NewID(), Message: struct{ Content string }{os.Args[len(os.Args)-1]}})
		return
	}
	go s.listen()
	for prompt := range s.prompts {
		s.print(object{"type": "system", "subtype": "init", "session_id": s.id, "model": modelName})
		s.turn(prompt)
	}
}

func flag(name string) string {
	for _, arg := range os.Args {
		if value, ok := strings.CutPrefix(arg, name+"="); ok {
			return value
		}
	}
	return ""
}

func must(err error) {
	if err != nil {
		log.Fatal("stand-in: ", err)
	}
}

func (s *session) listen() {
	defer close(s.prompts)
	for lines := json.NewDecoder(os.Stdin); ; {
		var line input
		if lines.Decode(&line) != nil {
			return
		}
		switch line.Type {
		case "user":
			s.prompts <- line
		case "control_response":
			s.answers <- line
		}
	}
}

func (*session) print(record object) {
	_ = json.NewEncoder(os.Stdout).Encode(record) // like the real one, it goes on when nobody listens
}

// Reply is what a stand-in says at the end of a turn.
func Reply(prompt string) string {
	return "Done: " + text.Line(directive.ReplaceAllString(prompt, ""), 100)
}

func (s *session) turn(in input) {
	prompt := in.Message.Content
	s.record(object{"type": "user", "uuid": in.UUID, "message": object{"role": "user", "content": prompt}}, Entry{Prompt: prompt})
	s.runDirectives(prompt)
	if strings.HasPrefix(prompt, "Task ") {
		s.doTask()
	}
	s.call(Reply(prompt), "end_turn")
	s.print(object{"type": "result", "subtype": "success", "num_turns": 1})
}

// call makes a model call.
func (s *session) call(reply, stopReason string) {
	used := model.Tokens{Output: 1 + rand.Int64N(CallTokens-1), CacheRead: rand.Int64N(50_000)}
	used.Input = CallTokens - used.Output
	s.record(object{"type": "assistant", "uuid": model.NewID(), "message": object{
		"id": "msg_" + model.NewID(), "model": modelName, "stop_reason": stopReason, "content": []object{{"type": "text", "text": reply}},
		"usage": object{"input_tokens": used.Input, "output_tokens": used.Output, "cache_read_input_tokens": used.CacheRead},
	}}, Entry{Call: used})
}

// record puts a message in the transcript, the log and the stream.
func (s *session) record(line object, entry Entry) {
	line["sessionId"], line["cwd"], line["timestamp"] = s.id, s.cwd, time.Now().UTC()
	s.recordMu.Lock()
	appendLine(filepath.Join(s.home, ".claude", "projects", strings.ReplaceAll(s.cwd, "/", "-"), s.id+".jsonl"), line)
	s.log(entry)
	s.recordMu.Unlock()
	s.print(line)
}

func (s *session) log(entry Entry) {
	entry.Run = s.run
	appendLine(logPath(s.home), entry)
}

// register lists the session among the live ones.
func (s *session) register(status string) {
	self, _ := proc.Lookup(os.Getpid()) // it is alive
	path := filepath.Join(s.home, ".claude", "sessions", fmt.Sprint(self.PID, ".json"))
	must(os.RemoveAll(path)) // a killed session may have had this pid
	appendLine(path, object{
		"pid": self.PID, "procStart": self.StartToken, "startedAt": time.Now().UnixMilli(), "sessionId": s.id, "cwd": s.cwd, "status": status,
	})
}
