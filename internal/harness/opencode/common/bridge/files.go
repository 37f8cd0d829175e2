package bridge

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"covey/internal/harness/opencode/common"
	"covey/internal/model"
	"covey/internal/sys/safefile"
	"covey/internal/sys/statedir"
)

// longestDir leaves room for "/PID.tui.sock" in a socket's path.
const longestDir = 83

// Dir returns the folder of the plugins' sockets, or "" if there is no
// state folder. plugin/folder.ts finds the same one.
func Dir(env model.Env) string {
	state, err := statedir.Find(env)
	if err != nil {
		return ""
	}
	if dir := state.Path("opencode/live"); len(dir) <= longestDir {
		return dir
	}
	hash := sha256.Sum256([]byte(state))
	return fmt.Sprintf("/tmp/covey-%d/%x", os.Getuid(), hash[:12])
}

// Dial returns a client for a plugin's socket.
func Dial(path string) common.Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}
	return common.Client{
		HTTP:   &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true}},
		Origin: "http://opencode",
	}
}

// Files yields the pid and the path of each of the user's files in dir that is named by a pid and a suffix.
func Files(dir, suffix string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		entries, _ := os.ReadDir(dir) // absent until a plugin has run
		for _, entry := range entries {
			name, hasSuffix := strings.CutSuffix(entry.Name(), suffix)
			pid, err := strconv.Atoi(name)
			if hasSuffix && err == nil && isOwn(entry) && !yield(pid, filepath.Join(dir, entry.Name())) {
				return
			}
		}
	}
}

// isOwn reports whether a file is this user's: anyone can make a folder in /tmp.
func isOwn(entry os.DirEntry) bool {
	info, err := entry.Info()
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid()
}

// IsListening reports whether a socket's process is alive. The kernel takes
// a connection however busy the process is, until its queue is full.
func IsListening(ctx context.Context, socket string) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err == nil {
		conn.Close()
	}
	return err == nil || errors.Is(err, syscall.EAGAIN)
}

// Read returns what a plugin has written to a file, or else the zero value.
func Read[T any](path string) T {
	var value, none T
	if content, err := safefile.Read(path, safefile.MaxForeignSize); err != nil || json.Unmarshal(content, &value) != nil {
		return none
	}
	return value
}
