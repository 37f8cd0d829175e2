package codex

import (
	"context"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/lines"
	"covey/internal/model"
	"covey/internal/run/keeper"
)

// exitGrace is how long a server whose input has ended may take to complete its rollout and exit.
const exitGrace = time.Second

// workerOptOuts is what a private server need not send: the rollout has all that covey keeps of it.
var workerOptOuts = []string{
	"item/plan/delta", "item/commandExecution/outputDelta", "item/reasoning/summaryTextDelta", "item/reasoning/textDelta", "turn/diff/updated",
}

// serverArgs withhold the tool that copies files, which a thread's own settings cannot.
var serverArgs = []string{"app-server", "-c", "features.multi_env_copy_file=false"}

// server is a private `codex app-server`, under a keeper.
type server struct {
	client  *rpcClient
	process *keeper.Process
	// stopWatching detaches the server from the context that it was started with.
	stopWatching func() bool
}

// startServer starts a server, which aborts its turn as soon as ctx ends. The caller must stop it.
func startServer(ctx context.Context, spec harness.Spec, handle func(rpcMessage), moreArgs ...string) (*server, error) {
	process, err := keeper.Start(keeper.Command{Path: spec.Program, Args: slices.Concat(serverArgs, moreArgs), Dir: spec.Dir, Env: spec.Env})
	if err != nil {
		return nil, err
	}
	wire := pipes{process, lines.NewReader(process.Stdout, messageLimit)}
	return &server{
		client:       newRPCClient(wire, handle),
		process:      process,
		stopWatching: context.AfterFunc(ctx, wire.closeInput),
	}, nil
}

// callPrivateServer makes one call on a server of its own.
func callPrivateServer(ctx context.Context, program string, env model.Env, method string, params fields, result any) error {
	s, err := startServer(ctx, harness.Spec{Program: program, Dir: homeOf(env), Env: env}, func(rpcMessage) {})
	if err != nil {
		return err
	}
	defer s.stop()
	if err := s.client.initialize(ctx, fields{"experimentalApi": true}); err != nil {
		return err
	}
	return s.client.call(ctx, method, params, result)
}

// stop returns when no process is left, and no more messages will be handled.
func (s *server) stop() {
	s.stopWatching()
	s.client.close()
	s.process.Close()
}

// pipes is the transport to a private server: one message per line.
type pipes struct {
	process *keeper.Process
	lines   *lines.Reader
}

func (p pipes) read() ([]byte, error) { return p.lines.Next() }

// write is ended by closeInput, which follows the end of the server's context.
func (p pipes) write(_ context.Context, message []byte) error {
	_, err := p.process.Stdin.Write(append(message, '\n'))
	return err
}

func (p pipes) closeInput() { _ = p.process.Stdin.Close() } // fails only when closed before

func (p pipes) close() {
	p.closeInput()
	force := time.AfterFunc(exitGrace, p.process.Stop)
	defer force.Stop()
	<-p.process.Done()
	p.process.StopAndDrain()
}
